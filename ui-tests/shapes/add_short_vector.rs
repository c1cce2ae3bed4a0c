use tenshape::prelude::*;

fn main() {
    let a = tensor![1.0, 2.0];
    let b = tensor![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]];
    let c = a + b;
    println!("{}", c.exp());
}
