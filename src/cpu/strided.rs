//! Copies between two strided layouts, one plane at a time. Operand 0 is the source and 1 the target.

use super::nest::{Axes, Axis, Position, Positions};
use crate::dtype::Element;

/// A row shorter than this does not repay a call to `memcpy` or a vector loop's set-up.
const SHORT_ROW: usize = 8;

/// Rows and columns are taken this many at a time when one side is read across its cache lines.
const BLOCK: usize = 64;

/// Copies the elements along `axes`, the last of which has the target's least stride.
pub(super) fn copy<T: Element>(source: &[T], target: &mut [T], axes: &[Axis], origin: Position) {
    let mut outer = Axes::from_slice(axes);
    let columns = outer.pop().unwrap_or(Axis::UNIT);
    let rows = row_axis(&outer, columns).map_or(Axis::UNIT, |axis| outer.remove(axis));
    for at in Positions::all(&outer, origin) {
        copy_plane(source, target, rows, columns, at);
    }
}

/// The axis that makes the best plane with `columns`.
fn row_axis(outer: &[Axis], columns: Axis) -> Option<usize> {
    let last = outer.len().checked_sub(1)?;
    let densest =
        (0..=last).filter(|&k| outer[k].len >= 4).min_by_key(|&k| outer[k].strides[0].unsigned_abs());
    match densest {
        Some(axis) if outer[axis].strides[0] == 1 => densest,
        _ if outer[last].len * columns.len >= BLOCK => Some(last),
        _ => (0..=last).max_by_key(|&k| outer[k].len),
    }
}

fn copy_plane<T: Element>(source: &[T], target: &mut [T], rows: Axis, columns: Axis, origin: Position) {
    let len = columns.len;
    let starts = (0..rows.len).map(|row| rows.advance(origin, row));
    match (columns.strides[0], columns.strides[1]) {
        (1, 1) if len >= SHORT_ROW => {
            starts.for_each(|[from, to, _]| target[to..][..len].clone_from_slice(&source[from..][..len]));
        }
        (0, 1) if len >= SHORT_ROW => {
            starts.for_each(|[from, to, _]| target[to..][..len].fill(source[from].clone()));
        }
        (-1, 1) if len >= SHORT_ROW => starts.for_each(|[from, to, _]| {
            let pairs = target[to..][..len].iter_mut().zip(source[from + 1 - len..=from].iter().rev());
            pairs.for_each(|(slot, value)| slot.clone_from(value));
        }),
        _ if len < SHORT_ROW && rows.len > len => copy_in_blocks(source, target, columns, rows, origin),
        _ => copy_in_blocks(source, target, rows, columns, origin),
    }
}

/// Copies one element at a time, with `inner` in the innermost loop.
fn copy_in_blocks<T: Element>(source: &[T], target: &mut [T], outer: Axis, inner: Axis, origin: Position) {
    let block = if outer.len < SHORT_ROW { 16 * BLOCK } else { BLOCK };
    for first in (0..inner.len).step_by(block) {
        let corner = inner.advance(origin, first);
        for line in 0..outer.len {
            let start = outer.advance(corner, line);
            for step in 0..block.min(inner.len - first) {
                let [from, to, _] = inner.advance(start, step);
                target[to].clone_from(&source[from]);
            }
        }
    }
}
