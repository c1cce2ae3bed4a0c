use tenshape::prelude::*;

fn main() {
    let _ = tensor![f64: 1 / 3, 2.0];
}
