use tenshape::prelude::*;

fn main() {
    let a = Tensor::<f32, shape![3, 3]>::identity();
    let _ = tenshape::concatenate![Axis::<0>, a, tensor![[1, 2]], a].sum();
}
