use tenshape::prelude::*;

#[derive(Tensors)]
struct Layer<B: Backend = Cpu> {
    weight: Tensor<f32, shape![2, 3], B>,
    dropout: f32,
}

fn main() {}
