//! Reading and writing the row-major elements of a fixed tensor at the positions that another gives.

use crate::backend::resolve_index;
use crate::cpu::traversal::fixed::convert_into;
use crate::dtype::{BinaryOp, DType, Element, convert};
use crate::error::Result;
use crate::storage::{FixedLayout, Slabs, Stack};

/// Checks indices into an axis of length `len`, and counts the negative ones from its end.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn resolve<'a, I: Element>(
    indices: &[I],
    len: usize,
    stack: &'a mut Stack<usize>,
) -> Result<&'a [usize]> {
    let positions = stack.zeros(indices.len());
    for (position, index) in positions.iter_mut().zip(indices) {
        // The largest `u64` would wrap to negative, and so into range.
        let index = if I::DTYPE == DType::U64 {
            convert::<I, u64>(index).min(i64::MAX as u64) as i64
        } else {
            convert(index)
        };
        *position = resolve_index(index, len)?;
    }
    Ok(positions)
}

/// Takes the same `positions` along the middle axis of each slab.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn take<T: Element>(
    elements: &[T],
    Slabs { len, inner, .. }: Slabs,
    positions: &[usize],
    results: &mut [T],
) {
    for slab in 0..results.len().checked_div(positions.len() * inner).unwrap_or(0) {
        for (row, position) in positions.iter().enumerate() {
            let source = &elements[(slab * len + position) * inner..][..inner];
            results[(slab * positions.len() + row) * inner..][..inner].clone_from_slice(source);
        }
    }
}

/// Calls `visit` for each index of the shape `dims`, with its row-major position and the place that it picks along `axis`.
/// The layouts are those of the elements and the positions, broadcast to `dims`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn along(
    dims: &[usize],
    mut lanes: FixedLayout,
    axis: usize,
    (positions, places): (&[usize], FixedLayout),
    mut visit: impl FnMut(usize, usize),
) {
    let (step, mut next) = (std::mem::take(&mut lanes.strides[axis]).unsigned_abs(), 0);
    FixedLayout::walk(
        dims,
        &lanes,
        &places,
        #[inline(always)]
        |lane, place| {
            visit(next, lane + positions[place] * step);
            next += 1;
        },
    );
}

/// Adds the row-major `values` to the elements that [`take`] would give, in order, in the working dtype `W`.
pub(crate) fn add<T: Element, W: Element>(
    elements: &mut [T],
    Slabs { len, inner, .. }: Slabs,
    positions: &[usize],
    values: &[T],
) {
    let stack = &mut Stack::<W>::new();
    let totals = stack.zeros(elements.len());
    convert_into(elements, totals);
    for (row, values) in values.chunks_exact(inner.max(1)).enumerate() {
        let start = (row / positions.len() * len + positions[row % positions.len()]) * inner;
        for (total, value) in totals[start..].iter_mut().zip(values) {
            *total = W::binary(BinaryOp::Add, total, &convert(value));
        }
    }
    convert_into(totals, elements);
}
