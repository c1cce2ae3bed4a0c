use tenshape::prelude::*;

fn main() {
    let (a, b) = (1.0f32, 2.0f64);
    let x = tensor![a, b, b];
    println!("{x}");
    let _: Vec<_> = x.iter().collect();
}
