use tenshape::prelude::*;

fn main() {
    let _ = tensor![1, 2].linear(&tensor![[1.0, 2.0]]);
}
