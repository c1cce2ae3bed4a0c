use tenshape::prelude::*;

fn main() {
    println!("{:e}", tensor![true, false]);
}
