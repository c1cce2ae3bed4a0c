//! Kernels that move elements without changing them.

pub(super) mod append;
pub(crate) mod copy;
pub(crate) mod join;
pub(crate) mod roll;
pub(crate) mod triangle;
