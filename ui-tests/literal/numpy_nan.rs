use tenshape::prelude::*;

fn main() {
    let x = tensor![[1.0, nan, 3.0], [nan, -nan, nan]];
    println!("{}", x.sum());
}
