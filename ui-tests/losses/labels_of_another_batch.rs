use tenshape::prelude::*;

fn main() {
    let logits = Tensor::<f32, _>::zeros(shape![64, 10]);
    let _ = logits.cross_entropy(&Tensor::<i64, _>::zeros(shape![32]));
}
