use tenshape::{Mask, nn::MultiheadAttention, prelude::*};

fn model(layer: &MultiheadAttention<f32, shape![64, 4]>, x: &Tensor<f32, shape![8, 5, 32]>) {
    let _ = layer.forward(x, x, x, Mask::Causal);
}

fn main() {}
