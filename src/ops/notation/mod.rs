//! `einsum!` and `rearrange!` at run time, and all that their expansions name.

mod contract;
mod einsum;
mod rearrange;

use std::ops::Range;

pub use einsum::{Operands, Subscripts};
pub use rearrange::{Item, Sides, Subject};

use crate::error::{Error, Report, Result, ensure};
pub use crate::shape::notation::{NO_AXES, UNIT_AXIS, Uncomputed, given};

#[must_use]
#[track_caller]
pub fn or_panic<T>(result: Result<T>) -> T {
    result.or_panic()
}

/// The axes of `dims` that `...` stands for, if it is at position `ellipsis` among `items`. Without one, the
/// range is empty, and the items must be as many as the axes.
fn elided(dims: &[usize], items: usize, ellipsis: Option<usize>) -> Result<Range<usize>> {
    let Some(start) = ellipsis else {
        ensure!(dims.len() == items, Shape, "expected rank {items}, but found {dims:?}");
        return Ok(items..items);
    };
    let listed = items - 1;
    ensure!(dims.len() >= listed, Shape, "expected rank {listed} or more, but found {dims:?}");
    Ok(start..start + dims.len() - listed)
}

/// Puts the pattern and the operands' shapes before an error's message.
#[cold]
fn explained(error: &Error, pattern: &str, shapes: &[&[usize]]) -> Error {
    let noun = if shapes.len() == 1 { "shape" } else { "shapes" };
    let shapes: Vec<_> = shapes.iter().map(|dims| format!("{dims:?}")).collect();
    Error::new(error.kind(), format!("{pattern:?} on {noun} {}: {error}", shapes.join(" and ")))
}
