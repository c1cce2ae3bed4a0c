//! Reading a mask as the numbers that it adds to the scores, where `-inf` hides a key.

use std::ops::Range;

use super::group::{Rows, read_row};
use crate::cpu::machine::isa::vectorized;
use crate::dtype::DType;
use crate::math::{Lane, Vector};

/// Writes what the mask adds to one row's scores for `keys`.
pub(super) fn read<T: Lane>(mask: &Rows<'_>, row: usize, keys: Range<usize>, biases: &mut [T]) {
    let (row, hidden) = (mask.row(row).with_columns(keys), T::narrow(f64::NEG_INFINITY));
    if row.values.dtype() != DType::Bool {
        return read_row(row, biases);
    }
    let (flags, bias) =
        (row.values.get::<bool>(), |is_seen: bool| if is_seen { T::default() } else { hidden });
    if row.column_stride == 1 {
        vectorized::<256, _>(
            #[inline(always)]
            || biases.iter_mut().zip(&flags[row.offset..]).for_each(|(slot, &flag)| *slot = bias(flag)),
        );
    } else {
        biases.iter_mut().enumerate().for_each(|(key, slot)| *slot = bias(flags[row.position(0, key)]));
    }
}

/// Whether every bias is `value`.
pub(super) fn are_all<T: Lane>(biases: &[T], value: f64) -> bool {
    let value = T::narrow(value);
    biases.chunks(64).all(|chunk| chunk.iter().fold(true, |all, &bias| all & (bias == value)))
}

/// The biases from the first that does not hide its key to the last, if there is any.
pub(super) fn seen_part<T: Lane>(biases: &[T]) -> Option<Range<usize>> {
    let is_seen = |bias: &T| bias.widen() != f64::NEG_INFINITY;
    Some(biases.iter().position(is_seen)?..biases.iter().rposition(is_seen)? + 1)
}

/// Adds biases to scores. A hidden key's score is `-inf` even if it was NaN.
#[inline(always)]
pub(super) fn biased<V: Vector>(scores: V, biases: V) -> V {
    biases.when(biases.le(biases.constant(f64::NEG_INFINITY)), scores + biases)
}
