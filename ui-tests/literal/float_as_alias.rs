use tenshape::prelude::*;

type Pixel = u8;

fn main() {
    let x = tensor![Pixel: 1, 1.5, 2.5];
    println!("{x}");
    let _: Vec<_> = x.iter().collect();
}
