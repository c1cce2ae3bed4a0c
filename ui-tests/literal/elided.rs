use tenshape::prelude::*;

fn main() {
    let x = tensor![1, 2, ..., 8, 9];
    println!("{}", x.sum());
}
