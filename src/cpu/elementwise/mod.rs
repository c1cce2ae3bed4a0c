//! Kernels that compute each element of the result from the same position of their operands.

pub(crate) mod binary;
pub(crate) mod cast;
mod division;
mod functions;
pub(crate) mod fused;
pub(crate) mod unary;
