use tenshape::prelude::*;

fn main() {
    let _ = value_and_grad(&tensor![1.0, 2.0], |x| {
        let mut total = Tensor::scalar(0.0f32);
        total += x.sum();
        x.sum()
    });
}
