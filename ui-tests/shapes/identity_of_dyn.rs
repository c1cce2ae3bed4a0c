use tenshape::prelude::*;

fn main() {
    let _ = Tensor::<f32, shape![Dyn, Dyn]>::identity();
}
