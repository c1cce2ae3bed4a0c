use tenshape::prelude::*;

fn main() {
    let a = Tensor::<f32, _>::zeros(shape![2, 3, 4]);
    let _ = &a * a.permute((Axis::<1>, Axis::<2>, Axis::<0>));
}
