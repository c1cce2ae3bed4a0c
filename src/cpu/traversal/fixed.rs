//! Turns the elements of a fixed tensor into the slices that its kernels take, on the stack.

use std::array::from_fn;

use super::convert::append;
use super::strided;
use crate::dtype::{Element, convert};
use crate::storage::nest::Axis;
use crate::storage::{FixedLayout, Output, Scratch, Slabs, Slice, Stack, fixed};

/// Converts each element to a slot of a slice of the same length.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn convert_into<T: Element, U: Element>(elements: &[T], slots: &mut [U]) {
    assert!(elements.len() == slots.len());
    if const { T::DTYPE as u8 == U::DTYPE as u8 } {
        return slots.clone_from_slice(Slice::new(elements).get());
    }
    // Only the CPU's kernels convert these in vector registers.
    if const { T::DTYPE.is_half() || U::DTYPE.is_half() || T::DTYPE.is_float() && U::DTYPE.is_integer() }
        && elements.len() > 16
    {
        return Output::overwrite(slots, |output| append(Slice::new(elements), output));
    }
    for k in 0..elements.len() {
        slots[k] = convert(&elements[k]);
    }
}

/// Copies and converts the elements of the shape `dims`, at any layout, into row-major order.
#[inline(never)]
pub(crate) fn gather<'a, T: Element, U: Element>(
    source: &[T],
    dims: &[usize],
    layout: FixedLayout,
    stack: &'a mut Stack<U>,
) -> &'a [U] {
    let slots = stack.zeros(dims.iter().product());
    if const { T::DTYPE as u8 != U::DTYPE as u8 } {
        convert_into::<T, U>(gather(source, dims, layout, &mut Stack::new()), slots);
        return slots;
    }
    let source = Slice::new(source).get();
    match (dims, layout.strides) {
        (&[rows, columns], [1, step, ..]) if rows.min(columns) >= 2 && step >= 0 => {
            let source = &source[layout.offset..];
            if rows.min(columns) >= 4 {
                transpose::<4, U>(source, step as usize, [rows, columns], slots);
            } else {
                transpose::<2, U>(source, step as usize, [rows, columns], slots);
            }
        }
        _ => fixed::copy(dims, source, &layout, slots, &FixedLayout::row_major(dims)),
    }
    slots
}

/// Copies a matrix whose columns are contiguous and `step` apart, in squares of `SIDE`. At the edges they overlap.
#[inline(always)]
fn transpose<const SIDE: usize, T: Clone>(
    source: &[T],
    step: usize,
    [rows, columns]: [usize; 2],
    target: &mut [T],
) {
    for top in 0..rows.div_ceil(SIDE) {
        let top = (top * SIDE).min(rows - SIDE);
        for left in 0..columns.div_ceil(SIDE) {
            let left = (left * SIDE).min(columns - SIDE);
            let square: [[T; SIDE]; SIDE] = from_fn(|k| {
                let column = &source[(left + k) * step + top..][..SIDE];
                from_fn(|row| column[row].clone())
            });
            for row in 0..SIDE {
                let slots = &mut target[(top + row) * columns + left..][..SIDE];
                slots.iter_mut().zip(&square).for_each(|(slot, column)| *slot = column[row].clone());
            }
        }
    }
}

/// Has `kernel` turn the lanes along the middle axis of `slabs` into those of `results`. It gets them end to end, with
/// their length, and reads and writes `U`'s working dtype.
#[inline(never)]
pub(crate) fn map_lanes<T: Element, U: Element>(
    elements: &[T],
    slabs: Slabs,
    results: &mut [U],
    kernel: impl Fn(Slice<'_>, usize, &mut Output<'_>),
) {
    let kernel = &|lanes: Slice<'_>, output: &mut Output<'_>| kernel(lanes, slabs.len, output);
    Output::overwrite(results, |output| append_lanes(Slice::new(elements), slabs, output, kernel));
}

fn append_lanes(
    elements: Slice<'_>,
    Slabs { outer, len, inner }: Slabs,
    output: &mut Output<'_>,
    kernel: &dyn Fn(Slice<'_>, &mut Output<'_>),
) {
    let (count, working) = (elements.len(), output.dtype().working());
    if count == 0 {
        return;
    }
    if inner == 1 && elements.dtype() == working && output.dtype() == working {
        return kernel(elements, output);
    }
    let transpose = |x: Slice<'_>, rows: usize, columns: usize, output: &mut Output<'_>| {
        let axes = [(outer, rows * columns), (columns, 1), (rows, columns)];
        strided::append(x, &axes.map(|(len, stride)| Axis::along(len, stride as isize)), 0, output);
    };
    let (mut first, mut second) = (Scratch::new(working), Scratch::new(working));
    let elements = first.refill(count, |converted| append(elements, converted));
    let lanes = second.refill(count, |lanes| transpose(elements, len, inner, lanes));
    let results = first.refill(count, |results| kernel(lanes, results));
    append(second.refill(count, |slabs| transpose(results, inner, len, slabs)), output);
}
