use tenshape::prelude::*;

fn main() {
    let (a, b) = (Tensor::scalar(1.0f32), Tensor::scalar(2.0f64));
    println!("{}", tensor![&a, -&b]);
}
