use tenshape::prelude::*;

fn main() {
    let y = einsum!("i->", tensor![true, false]);
    println!("{y}");
}
