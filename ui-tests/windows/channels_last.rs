use tenshape::{prelude::*, window};

fn main() {
    let x = Tensor::<f32, _>::zeros(shape![1, 32, 32, 3]);
    let w = Tensor::<f32, _>::zeros(shape![8, 3, 7, 7]);
    let _ = x.conv2d(&w, window![]);
}
