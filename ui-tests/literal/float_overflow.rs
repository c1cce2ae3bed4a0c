use tenshape::prelude::*;

fn main() {
    let x = tensor![1.0, 1e39];
    println!("{x}");
    let _: Vec<_> = x.iter().collect();
}
