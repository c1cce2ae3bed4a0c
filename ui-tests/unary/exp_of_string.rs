use tenshape::prelude::*;

fn main() {
    let _ = tensor!["a", "b"].exp();
}
