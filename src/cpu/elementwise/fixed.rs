//! Elementwise ops on the row-major elements of fixed tensors. An operand of one element stands for any number of them.
//!
//! An op that is one instruction runs in a loop of constant length. The others take the same kernels as any tensor.

use super::arithmetic::{self, Right};
use super::small::{self, Elements};
use crate::dtype::{BinaryOp, Element};
use crate::error::Result;
use crate::storage::{Buffer, Fresh, Output, Slice, Stack};

#[inline(always)]
fn is_one_instruction<T: Element>(op: BinaryOp) -> bool {
    use BinaryOp::{Add, And, Div, Maximum, Minimum, Mul, Or, Sub, Xor};
    match op {
        Add | Sub | Mul | Maximum | Minimum | And | Or | Xor => const { !T::DTYPE.is_half() },
        Div => const { T::DTYPE.is_float() && !T::DTYPE.is_half() },
        _ => false,
    }
}

#[inline(always)]
pub(crate) fn at<T>(operand: &[T], position: usize) -> &T {
    &operand[if operand.len() == 1 { 0 } else { position }]
}

/// Refuses what the right operand of `op` cannot be.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn check_right<T: Element>(op: BinaryOp, b: &[T]) -> Result<()> {
    if const { T::DTYPE.is_integer() } && !is_one_instruction::<T>(op) {
        return super::integers::check_slice(op, Slice::new(b));
    }
    Ok(())
}

/// A buffer that ends with the results. `b` has passed [`check_right`].
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn binary<T: Element>(op: BinaryOp, a: &[T], b: &[T]) -> Option<Buffer> {
    if !is_one_instruction::<T>(op) {
        return small::binary(op, Elements::Borrowed(Slice::new(a)), Elements::Borrowed(Slice::new(b)));
    }
    Some(
        Fresh::from_fn(
            a.len().max(b.len()),
            #[inline(always)]
            |k| T::binary(op, at(a, k), at(b, k)),
        )?
        .into_buffer(),
    )
}

#[inline(always)]
fn ordered<const POSITION: usize, T: Element>(op: BinaryOp, own: &T, other: &T) -> T {
    if POSITION == 0 { T::binary(op, own, other) } else { T::binary(op, other, own) }
}

/// Writes the results over `target`, which is the operand at `POSITION`. A failure leaves it as it was.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn update<const POSITION: usize, T: Element>(
    op: BinaryOp,
    target: &mut [T],
    other: &[T],
) -> Result<()> {
    if !is_one_instruction::<T>(op) {
        check_right(op, if POSITION == 0 { other } else { target })?;
        update_by_kernel(op, POSITION, target, other);
        return Ok(());
    }
    // Four are read before any is written, so that the optimiser need not prove the slices apart to use vectors.
    let (fours, rest) = target.as_chunks_mut::<4>();
    for (k, four) in fours.iter_mut().enumerate() {
        *four = [
            ordered::<POSITION, T>(op, &four[0], at(other, 4 * k)),
            ordered::<POSITION, T>(op, &four[1], at(other, 4 * k + 1)),
            ordered::<POSITION, T>(op, &four[2], at(other, 4 * k + 2)),
            ordered::<POSITION, T>(op, &four[3], at(other, 4 * k + 3)),
        ];
    }
    for (k, own) in rest.iter_mut().enumerate() {
        *own = ordered::<POSITION, T>(op, own, at(other, 4 * fours.len() + k));
    }
    Ok(())
}

#[inline(never)]
fn update_by_kernel<T: Element>(op: BinaryOp, position: usize, target: &mut [T], other: &[T]) {
    let stack = &mut Stack::<T>::new();
    let (other, right) = match other {
        [number] => (&*stack.filled(target.len(), number.clone()), [Right::Number, Right::Any][position]),
        _ => (other, Right::Any),
    };
    Output::overwrite(target, |output| arithmetic::update(op, right, position, &[Slice::new(other)], output));
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn select<T: Element>(mask: &[bool], yes: &[T], no: &[T], results: &mut [T]) {
    for (k, result) in results.iter_mut().enumerate() {
        *result = std::hint::select_unpredictable(*at(mask, k), at(yes, k).clone(), at(no, k).clone());
    }
}
