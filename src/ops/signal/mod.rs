//! Fourier transforms and window functions.

pub mod exports {}
