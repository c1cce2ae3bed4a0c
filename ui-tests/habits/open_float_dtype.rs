use tenshape::prelude::*;

fn main() {
    let x = Tensor::linspace(0.0, 1.0, 50);
    let _ = (2.0 * &x).sin();
}
