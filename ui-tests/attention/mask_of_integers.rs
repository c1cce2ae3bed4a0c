use tenshape::prelude::*;

fn main() {
    let q = Tensor::<f32, _>::zeros(shape![4, 5, 8]);
    let _ = q.attention(&q, &q, &tensor![1, 1, 1, 0, 0]);
}
