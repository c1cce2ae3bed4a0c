//! Fourier transforms.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FourierOp {}
