use tenshape::prelude::*;

fn main() {
    let n = 3;
    let x = tensor![0.0; n];
    println!("{x}");
    let _: Vec<_> = x.iter().collect();
}
