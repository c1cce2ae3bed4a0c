use tenshape::prelude::*;

#[derive(Tensors)]
enum Norm {
    Layer(Tensor<f32, shape![3]>),
}

fn main() {}
