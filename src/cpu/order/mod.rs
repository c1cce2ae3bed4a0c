//! Kernels that put elements in order.

pub(crate) mod sort;
