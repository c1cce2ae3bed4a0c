use tenshape::{prelude::*, window};

fn main() {
    let x = Tensor::<f32, _>::zeros(shape![1, 64, 8, 8]);
    let w = Tensor::<f32, _>::zeros(shape![16, 64, 3, 3]);
    let _ = x.conv2d(&w, window![stride = 2, ceil]);
}
