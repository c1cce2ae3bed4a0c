use tenshape::prelude::*;

type Pixel = u8;

fn main() {
    let x = tensor![Pixel: 200, 300, 70000];
    println!("{x}");
    let _: Vec<_> = x.iter().collect();
}
