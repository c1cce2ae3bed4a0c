use tenshape::prelude::*;

fn main() {
    let a = Tensor::<f32, shape![3, 3]>::identity();
    let _ = tenshape::block![[&a, &tensor![[1], [2]]], [&tensor![[0, 0, 0, 1]]]];
}
