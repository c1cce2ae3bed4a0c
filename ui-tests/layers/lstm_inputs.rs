use tenshape::{nn::Lstm, prelude::*};

fn model(lstm: &Lstm<f32, shape![10, 20]>, x: &Tensor<f32, shape![8, 5, 12]>) {
    let _ = lstm.forward(x, None);
}

fn main() {}
