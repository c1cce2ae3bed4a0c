use tenshape::prelude::*;

fn main() {
    let n = 3usize;
    let x = tensor![n, n + 1];
    println!("{x}");
    let _: Vec<_> = x.iter().collect();
}
