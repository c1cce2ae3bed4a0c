use tenshape::prelude::*;

fn main() {
    let a = Tensor::<f32, _>::zeros(shape![5, 2, 3]);
    let b = Tensor::<f32, _>::zeros(shape![4, 3, 2]);
    let _ = a.matmul(&b);
}
