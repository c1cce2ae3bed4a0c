use tenshape::prelude::*;

fn main() {
    let a = Tensor::<f32, _>::zeros(shape![70001]);
    let _ = a.concat(Axis::<0>, &a);
}
