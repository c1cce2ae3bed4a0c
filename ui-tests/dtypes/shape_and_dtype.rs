use tenshape::prelude::*;

fn main() {
    let _ = tensor!["a"].maximum(&tensor![1, 2]);
}
