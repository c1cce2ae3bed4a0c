use tenshape::prelude::*;

fn spectrum<N: Dim>(x: &Tensor<f32, shape![N]>) {
    let _ = x.rfft(Axis::<0>);
}

fn main() {
    spectrum(&tensor![1.0, 2.0]);
}
