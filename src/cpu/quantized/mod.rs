//! Weights in block formats.

// Each module imports only from those above it.
pub(crate) mod dequantize;
mod fit;
mod product;

pub(crate) mod matmul;
pub(crate) mod quantize;
