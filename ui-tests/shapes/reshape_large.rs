use tenshape::prelude::*;

fn main() {
    let _ = Tensor::<f32, _>::zeros(shape![2, 50257]).reshape(to![3, 50257]);
}
