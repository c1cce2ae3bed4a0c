use tenshape::prelude::*;

fn weights<T: Number>() -> Tensor<T, shape![2]> {
    tensor![T: 1, 0.5]
}

fn main() {
    println!("{}", weights::<f32>());
}
