use tenshape::prelude::*;

fn main() {
    let mut a = tensor![1, 2];
    a += tensor![0.5, 0.5];
}
