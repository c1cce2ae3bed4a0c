use tenshape::prelude::*;

fn main() {
    let a = Tensor::<f32, _>::zeros(shape![2, 3]);
    let b = Tensor::<f32, _>::zeros(shape![50257, 5]);
    let c = a.matmul(&b);
    println!("{}", c.sum());
}
