use tenshape::prelude::*;

fn main() {
    let x = Tensor::<f32, _>::ones(shape![44100]);
    let _ = x.rfft(Axis::<0>);
}
