use tenshape::prelude::*;

fn main() {
    let n = 7u8;
    let x = tensor![n, 1, 2, 3, 4, 5, 6, 7, 8, 9, 300, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20];
    println!("{}", x.sum());
}
