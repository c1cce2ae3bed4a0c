//! Fourier transforms, and gradients through complex values.
