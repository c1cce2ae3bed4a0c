use tenshape::prelude::*;

fn main() {
    let c = tensor![1, 2] * 0.5;
    println!("{c}");
}
