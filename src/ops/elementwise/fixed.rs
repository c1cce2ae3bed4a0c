//! Elementwise ops whose operands and results are all fixed.

use super::operand::Side;
use crate::backend::Backend;
use crate::cpu::elementwise::fixed as kernels;
use crate::cpu::elementwise::small::{self, Elements};
use crate::dtype::{BinaryOp, Comparison, Element};
use crate::error::Result;
use crate::shape::{Shape, Structure};
use crate::storage::{Slice, Stack};
use crate::tensor::Tensor;

/// Whether an operand is passed by value, and has the dtype `U` and the lengths of `O`.
const fn may_be_result<T, X: Side<T>, U: Element, O: Shape>() -> bool {
    matches!(X::OWNED, Some(dtype) if dtype as u8 == U::DTYPE as u8)
        && X::Shape::DIMS.len() == O::DIMS.len()
        && matches!((X::Shape::COUNT, O::COUNT), (Some(own), Some(all)) if own == all)
}

/// A result that is too large to be inline. It is written over an operand that was passed by value, if there is one.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn binary<T, A: Side<T>, Z: Side<T>, U: Element, O: Shape, C: Backend>(
    op: BinaryOp,
    a: A,
    b: Z,
) -> Result<Tensor<U, O, C>> {
    let (left, right) = (&mut Stack::new(), &mut Stack::new());
    if const { may_be_result::<T, A, U, O>() } {
        let b = b.stretched::<U, O>(right)?;
        return a.into_fixed::<U, O, C>().updated(
            #[inline(always)]
            |a| kernels::update::<0, U>(op, a, b),
        );
    }
    let a = a.stretched::<U, O>(left)?;
    if const { may_be_result::<T, Z, U, O>() } {
        return b.into_fixed::<U, O, C>().updated(
            #[inline(always)]
            |b| kernels::update::<1, U>(op, b, a),
        );
    }
    let b = b.stretched::<U, O>(right)?;
    kernels::check_right(op, b)?;
    Tensor::from_fixed_buffer(kernels::binary(op, a, b))
}

/// `a = a op b`. A failure leaves `a` as it was.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn update<T, Z: Side<T>, U: Element, S: Shape, B: Backend>(
    op: BinaryOp,
    a: &mut Tensor<U, S, B>,
    b: &Z,
) -> Result<()> {
    let stack = &mut Stack::new();
    let b = b.stretched::<U, S>(stack)?;
    kernels::update::<0, U>(op, a.row_major_mut()?, b)
}

/// Compares in dtype `U`, for a result that is too large to be inline.
#[inline]
pub fn compare<T, A: Side<T>, Z: Side<T>, U: Element, O: Shape, C: Backend>(
    op: Comparison,
    swapped: bool,
    a: &A,
    b: &Z,
) -> Result<Tensor<bool, O, C>> {
    let (left, right) = (&mut Stack::new(), &mut Stack::new());
    let a = Elements::Borrowed(Slice::new(a.stretched::<U, O>(left)?));
    let b = Elements::Borrowed(Slice::new(b.stretched::<U, O>(right)?));
    Tensor::from_fixed_buffer(if swapped { small::compare(op, b, a) } else { small::compare(op, a, b) })
}

/// `mask.select(yes, no)`, in dtype `U`.
#[inline]
pub fn select<
    T,
    M: Element,
    S: Shape,
    B: Backend,
    Y: Side<T>,
    N: Side<T>,
    U: Element,
    O: Shape,
    C: Backend,
>(
    mask: &Tensor<M, S, B>,
    yes: &Y,
    no: &N,
) -> Result<Tensor<U, O, C>> {
    let (first, second, third) = (&mut Stack::new(), &mut Stack::new(), &mut Stack::new());
    let (yes, no) = (yes.stretched::<U, O>(second)?, no.stretched::<U, O>(third)?);
    let mask = mask.broadcast_as::<bool, O>(first);
    Tensor::fixed_with(
        #[inline(always)]
        |results| kernels::select(mask, yes, no, results),
    )
}
