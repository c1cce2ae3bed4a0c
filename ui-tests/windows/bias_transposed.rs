use tenshape::{Activation, prelude::*, window};

fn main() {
    let x = Tensor::<f32, _>::zeros(shape![1, 64, 8, 8]);
    let w = Tensor::<f32, _>::zeros(shape![64, 16, 3, 3]);
    let bias = Tensor::<f32, _>::zeros(shape![64]);
    let _ = x.conv_transpose2d_with(&w, &bias, Activation::Relu, window![]);
}
