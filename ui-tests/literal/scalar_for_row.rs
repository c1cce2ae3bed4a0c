use tenshape::prelude::*;

fn main() {
    let x = tensor![[[1, 2], [3, 4]], [[5, 6], 7]];
    println!("{x}");
    let _: Vec<_> = x.iter().collect();
}
