use tenshape::prelude::*;

fn main() {
    let c = tensor![1, 2].maximum(&tensor![1, 2, 3]);
    println!("{}", c.sum());
}
