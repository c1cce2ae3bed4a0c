use tenshape::prelude::*;

fn main() {
    let x = tensor![[1, 2]; [3, 4]];
    println!("{}", x.sum());
}
