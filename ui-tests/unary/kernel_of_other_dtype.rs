use tenshape::prelude::*;

struct Halve;

impl UnaryKernel<f32> for Halve {
    type Output = f32;

    fn call(&self, x: &f32) -> f32 {
        x / 2.0
    }
}

fn main() {
    let _ = tensor![1, 2].apply(&Halve);
}
