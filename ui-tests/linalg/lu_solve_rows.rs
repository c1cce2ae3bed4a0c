use tenshape::prelude::*;

fn main() {
    let a = Tensor::<f64, _>::ones(shape![3, 3]);
    let _ = a.lu().solve(&tensor![1.0, 2.0]);
}
