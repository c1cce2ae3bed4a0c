use tenshape::prelude::*;

const WIDTH: usize = 3;

fn main() {
    let x = tensor![[1, 2], [0; WIDTH]];
    println!("{x}");
    let _: Vec<_> = x.iter().collect();
}
