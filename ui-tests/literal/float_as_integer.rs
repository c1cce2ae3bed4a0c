use tenshape::prelude::*;

fn main() {
    let x = tensor![i32: 1, 1.5];
    println!("{x}");
    let _: Vec<_> = x.iter().collect();
}
