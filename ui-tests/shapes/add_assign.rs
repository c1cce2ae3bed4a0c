use tenshape::prelude::*;

fn main() {
    let mut a = tensor![1, 2];
    a += tensor![[1, 2], [3, 4]];
}
