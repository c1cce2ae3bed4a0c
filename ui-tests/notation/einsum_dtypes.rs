use tenshape::prelude::*;

fn main() {
    let y = einsum!("i,i->i", tensor![u64: 1, 2], tensor![1, 2]);
    println!("{y}");
}
