use tenshape::prelude::*;

fn main() {
    let x = Tensor::<f32, _>::ones(shape![2, 400]);
    let _ = x.fft(Axis::<0>).dct(Axis::<1>);
}
