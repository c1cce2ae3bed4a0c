use tenshape::prelude::*;

fn main() {
    let part = tensor![[1, 2], [3, 4]].slice(s![0, ..., 1.., 0]);
    println!("{}", part.sum());
}
