use tenshape::prelude::*;

fn main() {
    let x = tensor![1.0f32, 2.0, 3.0f64];
    println!("{x}");
    let _: Vec<_> = x.iter().collect();
}
