use tenshape::{Mask, prelude::*};

fn main() {
    let q = Tensor::<f32, _>::zeros(shape![4, 5, 64]);
    let k = Tensor::<f32, _>::zeros(shape![2, 7, 32]);
    let _ = q.attention(&k, &k, Mask::Causal);
}
