use tenshape::prelude::*;

fn main() {
    let spectra = Tensor::<Complex<f32>, _>::zeros(shape![10, 257]);
    let _ = spectra.istft(&Tensor::hann_window(Len::<400>), 160, 1600);
}
