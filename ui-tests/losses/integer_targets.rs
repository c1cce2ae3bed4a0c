use tenshape::prelude::*;

fn main() {
    let predictions = Tensor::<f32, _>::zeros(shape![64, 1]);
    let _ = predictions.binary_cross_entropy_with_logits(&Tensor::<i64, _>::zeros(shape![64, 1]));
}
