use tenshape::{prelude::*, window};

fn main() {
    let x = Tensor::<f32, _>::zeros(shape![1, 64, 8, 8]);
    let _ = x.max_pool2d(window![size = 9]);
}
