use tenshape::{Resize, prelude::*};

fn main() {
    let x = Tensor::<f32, _>::ones(shape![48, 64]);
    let _ = x.resize(shape![3, 24, 32], Resize::linear());
}
