//! Kernels that read or write at positions that other arrays give.

pub(crate) mod filter;
pub(crate) mod fixed;
pub(crate) mod gather;
mod positions;
pub(crate) mod ravel;
