use tenshape::prelude::*;

fn main() {
    let x = tensor![1, [2, 3]];
    println!("{x}");
    let _: Vec<_> = x.iter().collect();
}
