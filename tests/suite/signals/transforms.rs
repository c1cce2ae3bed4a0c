//! The transforms beside their definitions, on every path, layout and dtype.

use std::f64::consts::TAU;

use tenshape::prelude::*;
use tenshape::{ErrorKind, Framing};

use super::ops::{C, Z, pattern};
use crate::common::layouts::{on_each_backend, samplers, small};
use crate::common::{assert_close, assert_same};

on_each_backend!(strides_change_no_result, a_loss_of_a_spectrum_has_a_gradient);

/// The transform as a product with its matrix.
fn by_definition(x: &Z, axis: usize) -> Z {
    let len = x.dims()[axis];
    let roots: Vec<C> = (0..len).map(|k| C::cis(-TAU * k as f64 / len as f64)).collect();
    let matrix = Tensor::from_fn([len, len], |[j, k]| roots[j * k % len]);
    x.move_axis(axis, -1).matmul(&matrix).move_axis(-1, axis)
}

/// Checks all four transforms of both precisions, given the spectra of `z` and of its real part.
fn check(z: &Z, axis: usize, [spectrum, of_real]: [Z; 2]) {
    let (len, x, what) = (z.dims()[axis], z.re(), format!("axis {axis} of {:?}", z.dims()));
    let half = of_real.slice_axis(axis, ..len / 2 + 1, 1);
    macro_rules! check {
        ($($T:ty, $tolerance:expr);+) => {$(
            let (narrow, tolerance) = (|z: &Z| z.cast::<Complex<$T>>(), $tolerance * (len as f64).sqrt());
            assert_close(&narrow(z).fft(axis), &narrow(&spectrum), tolerance, &what);
            assert_close(&narrow(&spectrum).ifft(axis), &narrow(z), tolerance, &what);
            assert_close(&x.cast::<$T>().rfft(axis), &narrow(&half), tolerance, &what);
            assert_close(&narrow(&half).irfft(axis, len), &x.cast::<$T>(), tolerance, &what);
        )+};
    }
    check!(f32, 1e-6; f64, 1e-14);
}

#[test]
fn rows_and_columns_of_every_short_length_match_the_definition() {
    for len in (1..=21).chain([30, 32, 49, 64, 97]) {
        for (dims, axis) in
            [(&[len][..], 0), (&[19, len], 1), (&[len, 17], 0), (&[2, len, 8], 1), (&[3, len, 3], 1)]
        {
            let z = pattern(dims, len as u64);
            check(&z, axis, [by_definition(&z, axis), by_definition(&z.re().cast(), axis)]);
        }
    }
}

#[test]
fn long_batches_match_their_lanes_taken_alone() {
    for (dims, axis) in [([9, 400], 1), ([420, 9], 0), ([8, 1024], 1)] {
        let alone = |z: &Z| Tensor::stack_all(1 - axis, z.unstack(1 - axis).iter().map(|lane| lane.fft(0)));
        let z = pattern(&dims, 1);
        check(&z, axis, [alone(&z), alone(&z.re().cast())]);
    }
}

#[test]
fn the_imaginary_parts_that_a_real_signal_lacks_are_ignored() {
    for (count, len) in [(1, 6), (1, 7), (9, 6), (9, 7)] {
        let bins = pattern(&[count, 4], 1);
        let is_real = tensor![true, false, false, len == 6];
        assert_same(&bins.irfft(1, len), &is_real.select(bins.re(), &bins).irfft(1, len), len);
    }
}

fn strides_change_no_result<B: Backend>(on: &B) {
    for mut sampler in samplers(on).take(30) {
        let dims: Vec<_> = (0..sampler.rng.usize(1..4)).map(|_| sampler.rng.usize(1..12)).collect();
        let ((plain, strided), axis) = (sampler.pair(&dims, small::<f32>), sampler.rng.usize(..dims.len()));
        assert_same(&strided.fft(axis).to_cpu(), &plain.fft(axis), "fft");
        assert_same(&strided.rfft(axis).to_cpu(), &plain.rfft(axis), "rfft");
        assert_same(&strided.irfft(axis, 10).to_cpu(), &plain.irfft(axis, 10), "irfft");
        assert_close(&strided.dct(axis).to_cpu(), &plain.dct(axis), 1e-4, "dct");
        let window = Tensor::hamming_window(4);
        assert_close(
            &strided.stft(&window, 2).istft(&window, 2, plain.dims()[dims.len() - 1]).to_cpu(),
            &plain,
            1e-5,
            "stft",
        );
    }
}

fn a_loss_of_a_spectrum_has_a_gradient<B: Backend>(on: &B) {
    // By Parseval's theorem, each loss is the sum of the squares.
    let x = pattern(&[2, 150], 1).re().cast::<f32>();
    let (_, slope) = value_and_grad(&x.to(on), |x| {
        let window = Tensor::hann_window(16);
        x.fft(1).abs().square().sum() / 150.0
            + x.dct_ortho(1).square().sum()
            + x.stft(&window, 4).istft(&window, 4, 150).square().sum()
    });
    assert_close(&slope.to_cpu(), &(x * 6.0), 1e-5, "gradient");
}

#[test]
fn every_dtype_is_transformed() {
    let (x, window) = (tensor![f64: 1, 5, 2, 7, 0, 3].into_dyn(), Tensor::<f64, _>::hann_window(4));
    macro_rules! check {
        ($($T:ty => $tolerance:expr),+) => {$(
            let (own, name) = (x.cast::<$T>(), stringify!($T));
            assert_close(&own.fft(0).cast::<C>(), &x.fft(0), 1e-6, name);
            assert_close(&own.ifft(0).cast::<C>(), &x.ifft(0), 1e-6, name);
            assert_close(&own.rfft(0).cast::<C>(), &x.rfft(0), 1e-6, name);
            assert_close(&own.irfft(0, 10).cast::<f64>(), &x.irfft(0, 10), $tolerance, name);
            assert_close(&own.dct(0).cast::<f64>(), &x.dct(0), $tolerance, name);
            assert_close(&own.stft(&Tensor::hann_window(4), 2).cast::<C>(), &x.stft(&window, 2), 1e-6, name);
        )+};
    }
    check!(u8 => 1e-5, i16 => 1e-5, i32 => 1e-5, u64 => 1e-5, f16 => 1e-3, bf16 => 1e-2, f32 => 1e-5);
}

#[test]
fn an_empty_batch_gives_an_empty_result_and_gradient() {
    let (x, window) = (Tensor::<f32, _>::zeros([0, 10]), Tensor::hann_window(4));
    assert_eq!([x.fft(1).dims(), x.rfft(1).dims(), x.irfft(1, 30).dims()], [[0, 10], [0, 6], [0, 30]]);
    assert_eq!(
        [x.transpose().rfft(0).dims(), x.dct(1).dims(), x.fftshift((0, 1)).dims()],
        [[6, 0], [0, 10], [0, 10]]
    );
    assert_eq!(x.stft(&window, 2).dims(), [0, 6, 3]);
    assert_eq!(x.stft(&window, 2).istft(&window, 2, 7).dims(), [0, 7]);
    assert_eq!(value_and_grad(&x, |x| x.rfft(1).irfft(1, 10).sum()).1.dims(), [0, 10]);
}

#[test]
fn istft_does_not_come_back_short() {
    let (x, window) = (Tensor::<f64, _>::linspace(1.0, 14.0, 14), Tensor::hann_window(8));
    assert_close(&x.stft(&window, 5).istft(&window, 5, 14), &x, 1e-12, "centred");
    // The window is zero at the first sample, and no whole frame holds the last.
    let back = x.stft_with(&window, 5, Framing::Valid).istft_with(&window, 5, 14, Framing::Valid);
    assert_close(&back, &x.slice(s![1..13]).pad(&[(1, 1)], Pad::Constant(0.0)), 1e-12, "not centred");
}

#[test]
fn windows_frequencies_and_shifts_are_numpys() {
    assert_close!(Tensor::<f64, _>::hann_window(3), tensor![f64: 0.0, 0.75, 0.75]);
    assert_close!(Tensor::<f64, _>::hann_window_symmetric(4), tensor![f64: 0.0, 0.75, 0.75, 0.0]);
    assert_close!(Tensor::<f64, _>::hamming_window(3), tensor![f64: 0.08, 0.77, 0.77]);
    assert_close!(Tensor::<f64, _>::hamming_window_symmetric(4), tensor![f64: 0.08, 0.77, 0.77, 0.08]);
    assert_eq!([0, 1].map(|len| Tensor::<f32, _>::hann_window_symmetric(len).to_vec()), [vec![], vec![1.0]]);
    assert_eq!(Tensor::fftfreq(5, 0.1).fftshift(0), tensor![-4.0, -2.0, 0.0, 2.0, 4.0]);
    assert_eq!(Tensor::rfftfreq(5, 0.1), tensor![0.0, 2.0, 4.0]);
    let grid = tensor![[1, 2, 3], [4, 5, 6]];
    assert_eq!(
        (grid.fftshift((0, 1)), grid.ifftshift(1)),
        (tensor![[6, 4, 5], [3, 1, 2]], tensor![[2, 3, 1], [5, 6, 4]])
    );
}

#[test]
fn bad_arguments_are_named() {
    let (x, window) = (Tensor::<f32, _>::ones(vec![2, 6]), Tensor::<f32, _>::ones(vec![4]));
    let (empty, spectra) = (x.slice(s![..0]), x.stft(&window, 2));
    for (error, message) in [
        (empty.try_fft(0).err(), "fft: axis 0 of shape [0, 6] is empty, so it has no transform"),
        (empty.try_idct(0).err(), "idct: axis 0 of shape [0, 6] is empty, so it has no transform"),
        (x.try_rfft([1, 1]).err(), "rfft: axes [1, 1] repeat axis 1 of shape [2, 6]"),
        (x.try_rfft([0; 0]).err(), "rfft: needs at least one axis, but the list is empty"),
        (x.try_irfft(1, 0).err(), "irfft: `len` must be at least 1, but is 0"),
        (x.try_stft(&window, 0).err(), "stft: `hop` must be at least 1, but is 0"),
        (x.try_stft(&window.slice(s![..0]), 1).err(), "stft: the window is empty"),
        (
            x.try_stft(&x, 1).err(),
            "stft: argument `window`: expected exactly one axis, but the shape is [2, 6]",
        ),
        (
            x.transpose().try_stft_with(&window, 1, Framing::Valid).err(),
            "stft_with: a window of 4 does not fit 2 samples",
        ),
        (spectra.try_istft(&window, 5, 6).err(), "istft: a `hop` of 5 leaves gaps between windows of 4"),
        (x.try_istft(&window, 2, 6).err(), "istft: a window of 4 has 3 bins, but the shape is [2, 6]"),
        (Tensor::try_fftfreq(4, 0.0).err(), "fftfreq: `spacing` must be finite and not zero, but is 0"),
    ] {
        assert_eq!(error.unwrap().to_string(), message);
    }
    let huge = usize::MAX / 64;
    let long = Tensor::scalar(1.0f32).broadcast_to([huge]);
    for error in [
        x.try_irfft(1, huge).err(),
        spectra.try_istft(&window, 2, huge).err(),
        long.try_fft(0).err(),
        long.try_dct(0).err(),
    ] {
        assert_eq!(error.unwrap().kind(), ErrorKind::Memory);
    }
    assert_eq!(x.stft(&window, usize::MAX).dims(), [2, 1, 3]);
}

#[cfg(all(feature = "parallel", not(target_family = "wasm")))]
#[test]
fn the_number_of_threads_changes_no_bit() {
    let z = pattern(&[6, 60, 52], 1).cast::<Complex<f32>>();
    let all = || [z.fft(2), z.fft(1), z.fft(0), z.re().reshape(to![312, 60]).rfft(1).into_dyn()];
    let on = |threads| crate::common::on_threads(threads, all);
    assert!(on(1) == on(3));
}
