use tenshape::prelude::*;

fn main() {
    let c = tensor!["a", "b"] + tensor![1.0, 2.0];
    println!("{c}");
}
