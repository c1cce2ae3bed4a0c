use tenshape::{
    nn::{BatchNorm, Mode},
    prelude::*,
};

fn model(norm: &BatchNorm<f32, shape![16]>, x: &Tensor<f32, shape![8, 32, 4, 4]>) {
    let _ = norm.forward(x, Mode::Eval);
}

fn main() {}
