use tenshape::prelude::*;

#[derive(Tensors)]
struct Layer<B: Backend> {
    #[tensors(skip)]
    table: Tensor<f32, shape![3], B>,
}

fn main() {}
