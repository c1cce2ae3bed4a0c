//! Fourier transforms, and gradients through complex values.

mod complex;
mod ops;
mod recorded;
#[cfg(feature = "fft")]
mod transforms;
#[cfg(feature = "fft")]
mod types;
