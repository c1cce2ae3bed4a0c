//! The wider dtypes in which ops compute.

use crate::backend::{Array, Backend};
use crate::dtype::DType;
use crate::error::{Result, error};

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

/// Refuses a real operand that has a NaN or an infinity, and says where.
pub(crate) fn check_finite<B: Backend>(name: &str, x: &Array<B>) -> Result<()> {
    let host = x.to_cpu()?.cast(DType::F64)?;
    match host.elements::<f64>().enumerate().find(|(_, value)| !value.is_finite()) {
        Some((position, value)) => Err(error!(Value, "{name} has {value} at position {position}")),
        None => Ok(()),
    }
}
