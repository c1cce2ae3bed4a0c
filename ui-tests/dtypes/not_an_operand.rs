use tenshape::prelude::*;

fn main() {
    let _ = tensor![1, 2] + vec![1, 2];
}
