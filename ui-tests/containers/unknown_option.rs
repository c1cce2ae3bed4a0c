use tenshape::prelude::*;

#[derive(Tensors)]
struct Layer {
    #[tensors(ignore)]
    dropout: f32,
}

fn main() {}
