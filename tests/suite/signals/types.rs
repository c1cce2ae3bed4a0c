//! What the compiler knows of a transform's result.

use tenshape::bounds::{BinsLen, ToComplex};
use tenshape::prelude::*;

axes!(Batch, Time);

type Spectrum<S> = Tensor<Complex<f32>, S>;

#[test]
fn static_lengths_and_names_pass_through() {
    let x = Tensor::<f32, _>::ones(shape![Batch = 2, 6, 9]);
    let _: Spectrum<shape![Batch, 6, 9]> = x.fft(1);
    let _: Spectrum<shape![Dyn, 6, 9]> = x.rfft(Batch);
    let _: Spectrum<shape![Dyn, Dyn, Dyn]> = x.rfft(1);
    let _: Spectrum<shape![Batch, 4, 9]> = x.rfft((Axis::<2>, Axis::<1>));
    let half: Spectrum<shape![Batch, 6, 5]> = x.rfft((Batch, Axis::<-1>));
    let _: Tensor<f32, shape![Batch, 6, Dyn]> = half.irfft(Axis::<2>, 9);
    let back: Tensor<f32, shape![Batch, 6, 9]> = half.irfft((Batch, Axis::<2>), Len::<9>);
    assert_close!(back, x);
    let _: Spectrum<shape![1]> = tensor![1.0].rfft(Axis::<0>);
    let _: Spectrum<shape![Dyn]> = Tensor::<f32, _>::ones(shape![4096]).rfft(Axis::<0>);

    let (sound, window) =
        (Tensor::<i16, _>::ones(shape![Batch = 2, Time = 20]), Tensor::hann_window(Len::<8>));
    let spectra: Spectrum<shape![Batch, Dyn, 5]> = sound.stft(&window, 2);
    let back: Tensor<f32, shape![Batch, Time]> = spectra.istft(&window, 2, sound.dim(Time));
    assert_close!(back, sound.cast::<f32>());
}

#[test]
fn generic_code_needs_one_short_bound() {
    fn round_trip<T: Float + ToComplex, N: Dim>(
        x: &Tensor<T, shape![N]>,
    ) -> Tensor<<T as ToComplex>::Output, shape![N]> {
        x.fft(Axis::<0>).ifft(Axis::<0>)
    }
    fn magnitudes<N: Dim + BinsLen, B: Backend>(
        x: &Tensor<f32, shape![N], B>,
    ) -> Tensor<f32, (<N as BinsLen>::Output,), B> {
        x.rfft(Axis::<0>).abs()
    }
    assert_close!(round_trip(&tensor![1.0, 2.0]).re(), tensor![1.0, 2.0]);
    assert_close!(magnitudes(&tensor![1.0, 2.0]), tensor![3.0, 1.0]);
}
