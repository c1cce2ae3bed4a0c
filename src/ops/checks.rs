//! Checks of an operand's values, which say where it fails.

use crate::backend::{Array, Backend};
use crate::dtype::DType;
use crate::error::{Result, error};

/// Refuses a real operand that has a NaN or an infinity, and says where.
pub(crate) fn check_finite<B: Backend>(name: &str, x: &Array<B>) -> Result<()> {
    let host = x.to_cpu()?.cast(DType::F64)?;
    match host.elements::<f64>().enumerate().find(|(_, value)| !value.is_finite()) {
        Some((position, value)) => Err(error!(Value, "{name} has {value} at position {position}")),
        None => Ok(()),
    }
}

/// Refuses values that descend anywhere, or that have NaN beside another.
pub(crate) fn check_ascending(name: &str, values: &[f64]) -> Result<()> {
    let ascents =
        || values.iter().zip(values.get(1..).unwrap_or_default()).map(|(before, after)| before <= after);
    if ascents().fold(true, |all, ascends| all & ascends) {
        return Ok(());
    }
    let at = ascents().take_while(|&ascends| ascends).count();
    Err(error!(
        Value,
        "{name} must ascend, but {} at position {at} is followed by {}",
        values[at],
        values[at + 1]
    ))
}
