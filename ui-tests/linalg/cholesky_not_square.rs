use tenshape::prelude::*;

fn main() {
    let a = Tensor::<f64, _>::ones(shape![2, 3]);
    let _ = a.cholesky();
}
