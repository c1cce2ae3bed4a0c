use tenshape::prelude::*;

fn main() {
    let mut v = tensor![1.0, 2.0];
    v.fill_diagonal(0.0);
}
