use tenshape::prelude::*;

fn main() {
    let q = Tensor::<f32, _>::zeros(shape![4, 5, 8]);
    let mask = Tensor::<bool, _>::zeros(shape![5, 8]);
    let _ = q.attention(&q, &q, &mask);
}
