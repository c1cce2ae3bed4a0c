use tenshape::prelude::*;

fn main() {
    let _ = tensor![1, 2] * Complex::new(0.0f32, 1.0);
}
