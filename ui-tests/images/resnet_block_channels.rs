use tenshape::{Activation::*, prelude::*, window};

axes!(Batch);

fn main() {
    let x = Tensor::<f32, _>::ones(shape![Batch = 1, 64, 56, 56]);
    let first = Tensor::<f32, _>::ones(shape![128, 64, 3, 3]);
    let second = Tensor::<f32, _>::ones(shape![128, 64, 3, 3]);
    let shortcut = Tensor::<f32, _>::ones(shape![128, 64, 1, 1]);
    let bias = Tensor::<f32, _>::ones(shape![128]);

    let y = x.conv2d_with(&first, &bias, Relu, window![stride = 2, pad = 1]);
    let y = y.conv2d_with(&second, &bias, Identity, window![pad = 1]);
    let _ = (y + x.conv2d(&shortcut, window![stride = 2])).relu();
}
