use tenshape::prelude::*;

fn main() {
    let a = Tensor::<f32, _>::zeros(shape![2, 3]);
    let b = Tensor::<f32, _>::zeros(shape![3, 2]);
    let _ = a.lazy().maximum(b.lazy() * 2.0).eval();
}
