use tenshape::prelude::*;

fn main() {
    let x = Tensor::<f32, _>::ones(shape![2, 400]);
    let _ = x.greater(0).fft(Axis::<1>);
}
