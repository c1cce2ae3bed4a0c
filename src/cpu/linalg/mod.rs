//! The kernels of linear algebra.

// Each module imports only from those above it.
mod matrix;

mod block;

mod gemm;

pub(crate) mod det;
pub(crate) mod matmul;

pub(crate) mod factor;
