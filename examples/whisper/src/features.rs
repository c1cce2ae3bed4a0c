//! The front end: from samples to a log-mel spectrogram.

use tenshape::prelude::*;

/// The samples in a second.
pub const SAMPLE_RATE: usize = 16_000;

/// The model always hears 30 seconds.
pub(crate) const MOST_SAMPLES: usize = 30 * SAMPLE_RATE;

/// The loudness in 80 bands, every 10 ms.
pub type Features = Tensor<f32, shape![80, 3000]>;

/// Returns the features of the first 30 seconds of a signal at [`SAMPLE_RATE`]. A shorter one is followed by silence.
#[must_use]
pub fn log_mel(samples: &[f32]) -> Features {
    let signal = Tensor::from_fn([MOST_SAMPLES], |[at]| samples.get(at).copied().unwrap_or(0.0));
    let spectra: Tensor<_, shape![Dyn, 201]> = signal.stft(&Tensor::hann_window(Len::<400>), 160);
    let power = spectra.slice(s![..3000]).abs().square();
    let decades = mel_filters().matmul(&power.transpose()).maximum(1e-10).log10();
    ((decades.maximum(decades.max() - 8.0) + 4.0) / 4.0).into_shape()
}

/// Triangles of equal area, evenly spaced on Slaney's mel scale: linear up to 15 mel at 1 kHz, and logarithmic above.
fn mel_filters() -> Tensor<f32, shape![80, 201]> {
    let step = 6.4f64.ln() / 27.0;
    let mels = Tensor::linspace(0.0, 15.0 + 8f64.ln() / step, Len::<82>);
    let edges = mels.less(15.0).select(&mels * (1000.0 / 15.0), ((&mels - 15.0) * step).exp() * 1000.0);
    let edges = edges.unsqueeze(Axis::<1>);
    let (low, peak, high) = (edges.slice(s![..80]), edges.slice(s![1..81]), edges.slice(s![2..]));
    let hertz = Tensor::rfftfreq(Len::<400>, 1.0 / SAMPLE_RATE as f64);
    let triangles = ((&hertz - &low) / (&peak - &low)).minimum((&high - &hertz) / (&high - &peak)).relu();
    (triangles * 2.0 / (high - low)).cast()
}
