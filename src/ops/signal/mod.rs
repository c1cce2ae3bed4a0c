//! Fourier transforms and window functions.

// Each module imports only from those above it.
mod fourier;
mod frequencies;
mod tapers;

mod cosine;
mod stft;

pub use stft::Framing;
