//! The kernels of linear algebra.

// Each module imports only from those above it.
pub(super) mod matrix;

pub(super) mod block;

pub(super) mod gemm;

pub(crate) mod det;
pub(crate) mod matmul;

pub(crate) mod factor;
