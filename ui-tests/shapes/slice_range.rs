use tenshape::prelude::*;

fn main() {
    let b = tensor![[1, 2, 3], [4, 5, 6]].slice(s![.., 1..5]);
    println!("{}", b.sum());
}
