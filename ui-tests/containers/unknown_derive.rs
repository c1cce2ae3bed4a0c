use tenshape::prelude::*;

#[derive(Tensors)]
#[tensors(derive(Clone, Hash))]
struct Layer<B: Backend> {
    weight: Tensor<f32, shape![2], B>,
}

fn main() {}
