use tenshape::{nn::Embedding, prelude::*};

fn model(table: &Embedding<f32, shape![100, 8]>, ids: &Tensor<f32, shape![5]>) {
    let _ = table.forward(ids);
}

fn main() {}
