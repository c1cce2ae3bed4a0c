use tenshape::{nn::Conv2d, prelude::*};

struct Model {
    conv: Conv2d<f32, shape![1, 16, 3]>,
}

fn main() {}
