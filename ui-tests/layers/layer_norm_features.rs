use tenshape::{nn::LayerNorm, prelude::*};

fn model(norm: &LayerNorm<f32, shape![64]>, x: &Tensor<f32, shape![8, 32]>) {
    let _ = norm.forward(x);
}

fn main() {}
