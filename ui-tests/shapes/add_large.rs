use tenshape::prelude::*;

fn main() {
    let logits = Tensor::<f32, _>::zeros(shape![8, 50257]);
    let bias = Tensor::<f32, _>::zeros(shape![50256]);
    let _ = logits + bias;
}
