//! The kernels of linear algebra.

pub(crate) mod matmul;
