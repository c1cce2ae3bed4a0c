use tenshape::prelude::*;

fn main() {
    let x = Tensor::<f32, _>::ones(shape![1, 512, 7, 7]);
    let _ = x.adaptive_avg_pool2d(shape![1]);
}
