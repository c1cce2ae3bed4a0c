use tenshape::{nn::Linear, prelude::*};

fn model(layer: &Linear<f32, shape![784, 10]>, x: &Tensor<f32, shape![32, 768]>) {
    let _ = layer.forward(x);
}

fn main() {}
