use tenshape::{Mask, prelude::*};

fn main() {
    let q = Tensor::<f32, _>::zeros(shape![4, 5, 8]);
    let v = Tensor::<f32, _>::zeros(shape![4, 7, 8]);
    let _ = q.attention(&q, &v, Mask::None);
}
