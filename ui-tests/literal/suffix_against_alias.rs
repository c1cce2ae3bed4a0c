use tenshape::prelude::*;

type Pixel = u8;

fn main() {
    let x = tensor![Pixel: 1, 2i32];
    println!("{x}");
    let _: Vec<_> = x.iter().collect();
}
