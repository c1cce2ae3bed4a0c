//! Kernels that move elements without changing them.

pub(crate) mod copy;
pub(crate) mod triangle;
