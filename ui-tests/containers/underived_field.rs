use tenshape::prelude::*;

struct Layer<B: Backend>(Tensor<f32, shape![3], B>);

#[derive(Tensors)]
struct Model<B: Backend> {
    layers: Vec<Layer<B>>,
}

fn main() {}
