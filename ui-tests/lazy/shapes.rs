use tenshape::prelude::*;

fn main() {
    let a = Tensor::<f32, _>::zeros(shape![2, 3]);
    let b = Tensor::<f32, _>::zeros(shape![3, 2]);
    let _ = ((a.lazy() * 2.0 + 1.0).tanh() * &a + &b).exp().eval();
}
