use tenshape::prelude::*;

fn main() {
    let x = Tensor::<f32, _>::zeros(shape![1, 64, 8, 8]);
    let _ = x.max_pool2d(2);
}
