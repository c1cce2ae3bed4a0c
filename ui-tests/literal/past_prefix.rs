use tenshape::prelude::*;

fn main() {
    let x = tensor![u8: 1, -1, 300];
    println!("{x}");
    let _: Vec<_> = x.iter().collect();
}
