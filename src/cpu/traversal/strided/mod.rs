//! Copies between two strided layouts. In each [`Axis`], operand 0 is the source and 1 the target.
//!
//! All dtypes but `String` move as bytes, so one set of kernels serves them all. Each kernel fills every element of its
//! plane with the bytes of the matching element of the source, and writes nothing else. The `unsafe` here relies on that.
#![allow(unsafe_code)]

mod bytes;
mod plane;
mod shuffle;
mod transpose;

use std::mem::MaybeUninit;
use std::slice::from_raw_parts_mut;

use self::bytes::Bytes;
use crate::dtype::{DType, Element};
use crate::storage::nest::{Axes, Axis, Nest, Position, Positions, volume};
use crate::storage::{Output, Slice, with_carrier};

/// Copies the elements along `axes`, the last of which has the target's least stride.
#[inline]
pub(crate) fn copy<T: Element>(source: Slice<'_>, target: &mut [T], axes: &[Axis], origin: Position) {
    let values = source.get::<T>();
    if const { matches!(T::DTYPE, DType::String) } {
        return Positions::all(axes, origin).for_each(|[from, to, _]| target[to].clone_from(&values[from]));
    }
    // SAFETY: `get` has checked that the source holds values of `T`, and only whole ones are written.
    let target = unsafe { from_raw_parts_mut(target.as_mut_ptr().cast(), size_of_val(target)) };
    copy_bytes(source, target, axes, origin);
}

/// Appends the elements along `axes` from `start`, in row-major order, to an output with their carrier. The axes need
/// no strides for the target.
pub(crate) fn append(source: Slice<'_>, axes: &[Axis], start: usize, output: &mut Output<'_>) {
    let (len, mut nest) = (volume(axes), Nest { axes: Axes::new(), origin: [start, 0, 0] });
    let mut step = len;
    for axis in axes {
        step /= axis.len;
        nest.push(Axis { len: axis.len, strides: [axis.strides[0], step as isize, 0] });
    }
    if source.dtype() == DType::String {
        let strings = nest.positions(0..len).map(|[from, ..]| source.get::<String>()[from].clone());
        return output.writer().extend(strings);
    }
    let fill = &mut |target: &mut [MaybeUninit<u8>]| copy_bytes(source, target, &nest.axes, nest.origin);
    // SAFETY: the nest covers all `len` slots.
    unsafe { extend(source.dtype(), len, output, fill) };
}

/// Appends the run of `len` elements at each of `starts`, to an output with their carrier.
pub(crate) fn append_runs(source: Slice<'_>, starts: &[usize], len: usize, output: &mut Output<'_>) {
    if source.dtype() == DType::String {
        return starts.iter().for_each(|&start| output.copy_from(source.part(start, len)));
    }
    let (size, source_bytes) = (source.dtype().element_size(), source.bytes());
    let fill = &mut |target: &mut [MaybeUninit<u8>]| {
        Bytes { source: source_bytes, target }.gather(starts, size.ilog2(), len * size);
    };
    // SAFETY: the runs cover all the slots.
    unsafe { extend(source.dtype(), starts.len() * len, output, fill) };
}

/// # Safety
///
/// `fill` writes the bytes of `len` values of `dtype`, which is not `String`.
unsafe fn extend(
    dtype: DType,
    len: usize,
    output: &mut Output<'_>,
    fill: &mut dyn FnMut(&mut [MaybeUninit<u8>]),
) {
    with_carrier!(dtype, T => {
        // SAFETY: `extend_raw` lends room for `len` values, and the caller's promise gives the rest.
        unsafe {
            output.writer::<T>().extend_raw(len, |start| {
                fill(from_raw_parts_mut(start.cast(), len * size_of::<T>()));
                true
            });
        }
    });
}

fn copy_bytes(source: Slice<'_>, target: &mut [MaybeUninit<u8>], axes: &[Axis], origin: Position) {
    let (size, mut scaled) = (source.dtype().element_size(), Axes::from_slice(axes));
    for axis in &mut scaled {
        axis.strides = axis.strides.map(|stride| stride.wrapping_mul(size as isize));
    }
    plane::copy(&mut Bytes { source: source.bytes(), target }, size, scaled, origin.map(|at| at * size));
}
