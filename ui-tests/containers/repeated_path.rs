use tenshape::prelude::*;

#[derive(Tensors)]
struct Layer {
    weight: Tensor<f32, shape![3]>,
    #[tensors(rename = "weight")]
    bias: Tensor<f32, shape![3]>,
}

fn main() {}
