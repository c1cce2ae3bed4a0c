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
#[inline]
pub(crate) fn gather<'a, T: Element, U: Element>(
    source: &[T],
    dims: &[usize],
    layout: &FixedLayout,
    stack: &'a mut Stack<U>,
) -> &'a [U] {
    let slots = stack.zeros(dims.iter().product());
    if const { T::DTYPE as u8 == U::DTYPE as u8 } {
        gather_into(Slice::new(source).get(), dims, layout, slots);
    } else {
        convert_into::<T, U>(gather(source, dims, layout, &mut Stack::new()), slots);
    }
    slots
}

/// As [`gather`], into a slice of the same dtype.
#[inline(never)]
pub(crate) fn gather_into<T: Element>(source: &[T], dims: &[usize], layout: &FixedLayout, slots: &mut [T]) {
    #[inline(never)]
    fn any_layout<T: Element>(source: &[T], dims: &[usize], layout: &FixedLayout, slots: &mut [T]) {
        fixed::copy(dims, source, layout, slots, &FixedLayout::row_major(dims));
    }
    match (dims, &layout.strides) {
        (&[rows, columns], &[down, across, ..]) if rows > 0 && columns >= STRIP && down.min(across) >= 0 => {
            by_strips(&source[layout.offset..], [down as usize, across as usize], [rows, columns], slots);
        }
        _ => any_layout(source, dims, layout, slots),
    }
}

/// The columns that are copied side by side, which shares the work of the loop among them.
const STRIP: usize = 3;

/// Copies a matrix into row-major order. The last strip may overlap the one before it.
#[inline(always)]
fn by_strips<T: Clone>(
    source: &[T],
    [down, across]: [usize; 2],
    [rows, columns]: [usize; 2],
    target: &mut [T],
) {
    let mut left = 0;
    while left < columns {
        left = left.min(columns - STRIP);
        let strip: [&[T]; STRIP] = from_fn(|k| &source[(left + k) * across..][..(rows - 1) * down + 1]);
        for row in 0..rows {
            let slots = &mut target[row * columns + left..][..STRIP];
            for k in 0..STRIP {
                slots[k] = strip[k][row * down].clone();
            }
        }
        left += STRIP;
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
