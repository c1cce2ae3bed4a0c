use tenshape::prelude::*;

fn main() {
    let x = tensor![1, 3000000000, 4000000000];
    println!("{x}");
    let _: Vec<_> = x.iter().collect();
}
