use tenshape::prelude::*;

struct Settings;

#[derive(Tensors)]
#[tensors(derive(Debug))]
struct Layer<B: Backend> {
    weight: Tensor<f32, shape![2], B>,
    #[tensors(skip)]
    settings: Settings,
}

fn main() {}
