//! Kernels that compute each element of the result from the same position of their operands.

pub(crate) mod functions;
mod integers;

mod complex;
pub(crate) mod complex_functions;

pub(crate) mod arithmetic;
pub(crate) mod unary;

pub(crate) mod binary;
pub(crate) mod cast;
pub(crate) mod fused;
pub(crate) mod limits;
pub(crate) mod sign_bit;
pub(crate) mod small;

pub(crate) mod fixed;
pub(crate) mod update;
