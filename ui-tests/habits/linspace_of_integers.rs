use tenshape::prelude::*;

fn main() {
    let _ = Tensor::linspace(0, 1, 50);
}
