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
    let flags = row.values.get::<bool>();
    // A choice between two floats would become a branch.
    let bias = |is_seen: bool| T::with_bits(hidden.bits() & u64::from(is_seen).wrapping_sub(1));
    if row.column_stride == 1 {
        vectorized::<256, _>(
            #[inline(always)]
            || biases.iter_mut().zip(&flags[row.offset..]).for_each(|(slot, &flag)| *slot = bias(flag)),
        );
    } else {
        biases.iter_mut().enumerate().for_each(|(key, slot)| *slot = bias(flags[row.position(0, key)]));
    }
}

/// The flag that a `bool` mask with contiguous rows has throughout a tile, if there is one.
pub(super) fn common_flag(mask: &Rows<'_>, rows: Range<usize>, keys: Range<usize>) -> Option<bool> {
    let first = Some(mask.row(rows.start))
        .filter(|row| row.values.dtype() == DType::Bool && row.column_stride == 1)?;
    let flags = first.values.get::<bool>();
    let common = flags[first.offset + keys.start];
    let agrees =
        |flags: &[bool]| flags.iter().fold(0, |differs, &flag| differs | u8::from(flag ^ common)) == 0;
    mask.distinct(rows).all(|row| agrees(&flags[row.offset..][keys.clone()])).then_some(common)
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
