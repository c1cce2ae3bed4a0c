use tenshape::prelude::*;

fn main() {
    let _ = Tensor::<f64, shape![4, 4]>::eye(4);
}
