use tenshape::{nn::Conv2d, prelude::*, window};

fn model(layer: &Conv2d<f32, shape![1, 16, 3, 3]>, x: &Tensor<f32, shape![8, 3, 28, 28]>) {
    let _ = layer.forward(x, window![pad = 1]);
}

fn main() {}
