use tenshape::prelude::*;

fn main() {
    let _ = tensor![[1, 2]][[0, 0, 0]];
}
