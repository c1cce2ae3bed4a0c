use tenshape::prelude::*;

fn main() {
    let b = Tensor::<f32, _>::zeros(shape![2, 3]).reshape(to![4, 2]);
    println!("{}", b.sum());
}
