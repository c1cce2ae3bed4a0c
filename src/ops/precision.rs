//! The wider dtypes in which ops compute.

use crate::backend::{Array, Backend};
use crate::dtype::DType;
use crate::error::Result;

/// Runs a primitive in the working dtype of `dtype`, and rounds its result to `dtype`.
pub fn in_working_dtype<B: Backend>(
    x: Array<B>,
    dtype: DType,
    primitive: impl FnOnce(&Array<B>) -> Result<Array<B>>,
) -> Result<Array<B>> {
    match x.len() {
        0 => x.cast(dtype),
        // The CPU's kernels convert as they go.
        _ if B::HOST.is_some() => primitive(&x)?.cast(dtype),
        _ => primitive(&x.cast(dtype.working())?)?.cast(dtype),
    }
}

/// Converts to a float or complex dtype that holds the elements exactly, or as nearly as any does.
pub fn widened<B: Backend>(x: Array<B>) -> Result<Array<B>> {
    let dtype = x.dtype.widened();
    x.cast(dtype)
}
