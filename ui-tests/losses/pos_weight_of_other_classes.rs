use tenshape::prelude::*;

fn main() {
    let logits = Tensor::<f32, _>::zeros(shape![64, 10]);
    let _ = logits.binary_cross_entropy_with_logits_each(&logits, &tensor![1.0, 2.0]);
}
