use tenshape::prelude::*;

fn main() {
    let x = tensor![f64: -inf, 0.0, inf];
    println!("{}", x.sum());
}
