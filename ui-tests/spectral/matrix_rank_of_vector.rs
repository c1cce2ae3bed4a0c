use tenshape::prelude::*;

fn main() {
    let a = tensor![1.0, 2.0];
    let _ = a.matrix_rank();
}
