//! Quotients, remainders and powers of integers, for which registers have no instructions.

use std::hint::select_unpredictable;

use num_traits::{PrimInt, WrappingMul, WrappingNeg, WrappingSub};

use crate::backend::{Array, Cpu};
use crate::cpu::machine::isa::vectorized;
use crate::cpu::traversal::convert::through;
use crate::cpu::traversal::reader::Reader;
use crate::dtype::{Arithmetic, BinaryOp, DType, Element, convert, with_dtype};
use crate::error::Result;
use crate::math::{Reciprocal, Unsigned};
use crate::storage::{Output, Slice};

trait Int: Element + PrimInt + WrappingMul + WrappingNeg + WrappingSub {}

impl<T: Element + PrimInt + WrappingMul + WrappingNeg + WrappingSub> Int for T {}

/// Whether `op` refuses some right operands of `dtype`.
#[inline]
pub(super) fn may_refuse(op: BinaryOp, dtype: DType) -> bool {
    (op.divides() || op == BinaryOp::Pow) && dtype.is_integer()
}

/// Refuses a divisor of zero and a negative exponent, among the elements of `b` converted to `dtype`.
pub(super) fn check_right(op: BinaryOp, b: &Array<Cpu>, dtype: DType) -> Result<()> {
    let b = b.distinct();
    if b.len() == 0 {
        return Ok(());
    }
    Reader::new(&b, b.layout.memory_order())
        .for_each_rows(0..b.len(), 1, dtype, &mut |_, b| check_slice(op, b))
}

pub(super) fn check_slice(op: BinaryOp, b: Slice<'_>) -> Result<()> {
    let is_suspect = with_dtype!(b.dtype().carrier(), K in [U8 U16 U32 U64] => match op {
        BinaryOp::Pow => b.get::<K>().iter().fold(0, |bits, b| bits | b).leading_zeros() == 0,
        _ => b.get::<K>().contains(&0),
    });
    if !is_suspect {
        return Ok(());
    }
    with_dtype!(b.dtype(), T in integer => b.get::<T>().iter().try_for_each(|b| T::check_right(op, b)))
}

#[inline(always)]
fn size<T: Int, U: Int>(x: T) -> U {
    if x < T::zero() { convert::<T, U>(&x).wrapping_neg() } else { convert(&x) }
}

/// `Div`, `Rem` or `RemEuclid`, given the quotient of the sizes.
#[inline(always)]
fn finish<T: Int, U: Int>(op: BinaryOp, a: T, b: T, quotient: U) -> T {
    if op == BinaryOp::Div {
        return convert(&if (a < T::zero()) == (b < T::zero()) { quotient } else { quotient.wrapping_neg() });
    }
    let remainder = size::<T, U>(a).wrapping_sub(&quotient.wrapping_mul(&size(b)));
    let wrap = if op == BinaryOp::RemEuclid { size(b) } else { U::zero() };
    convert(&if (a < T::zero()) & (remainder != U::zero()) {
        wrap.wrapping_sub(&remainder)
    } else {
        remainder
    })
}

#[inline(always)]
fn is_floored(op: BinaryOp) -> bool {
    matches!(op, BinaryOp::FloorDiv | BinaryOp::FloorRem)
}

/// `FloorDiv` or `FloorRem`, given the quotient that is rounded towards zero.
#[inline(always)]
fn floored<T: Int>(op: BinaryOp, a: T, b: T, quotient: T) -> T {
    let remainder = a.wrapping_sub(&quotient.wrapping_mul(&b));
    let is_over = (remainder != T::zero()) & (remainder ^ b < T::zero());
    let (result, step) =
        if op == BinaryOp::FloorDiv { (quotient, T::one()) } else { (remainder, b.wrapping_neg()) };
    result.wrapping_sub(&select_unpredictable(is_over, step, T::zero()))
}

/// The floor of a quotient by a positive number, from `over`, which takes no negative dividend.
#[inline(always)]
fn floor_quotient<T: Int>(a: T, over: impl Fn(T) -> T) -> T {
    let complement = if a < T::zero() { !T::zero() } else { T::zero() };
    over(a ^ complement) ^ complement
}

/// The kernel of an op that divides.
pub(super) fn divide(op: BinaryOp, inputs: &[Slice<'_>], output: &mut Output<'_>) {
    match output.dtype() {
        dtype @ (DType::I64 | DType::U64) if !inputs[..2].iter().all(are_small) => {
            with_dtype!(dtype, T in [I64 U64] => {
                output.writer().zip(inputs[0].get(), inputs[1].get(), |a, b| T::binary(op, a, b));
            })
        }
        DType::I32 => divide_as_floats::<i32>(op, inputs, output),
        DType::U32 => divide_as_floats::<u32>(op, inputs, output),
        _ => through(DType::I32, DType::I32, &|inputs, output| divide(op, inputs, output), inputs, output),
    }
}

/// Whether some 64-bit integers are many, and so small that they divide alike in `i32`.
fn are_small(x: &Slice<'_>) -> bool {
    let (offset, bits) = (if x.dtype() == DType::I64 { 1 << 30 } else { 0 }, x.get::<u64>());
    bits.len() >= 16 && bits.iter().fold(0, |all, bits| all | bits.wrapping_add(offset)) >> 31 == 0
}

/// With a half added to the dividend, a quotient in `f64` is far enough from any whole number to round the right way.
fn divide_as_floats<T: Int>(op: BinaryOp, inputs: &[Slice<'_>], output: &mut Output<'_>) {
    /// Adding this rounds a number to a whole one, which then stands in the low bits.
    const ROUNDER: f64 = (3u64 << 51) as f64;

    #[inline(always)]
    fn of<T: Int>(op: BinaryOp, a: T, b: T) -> T {
        let quotient = (convert::<T, f64>(&a).abs() + 0.5) / convert::<T, f64>(&b).abs();
        finish(op, a, b, (quotient - 0.5 + ROUNDER).to_bits() as u32)
    }

    vectorized::<256, _>(
        #[inline(always)]
        move || {
            let (dividends, divisors, mut writer) =
                (inputs[0].get::<T>(), inputs[1].get::<T>(), output.writer());
            if is_floored(op) {
                writer.zip(
                    dividends,
                    divisors,
                    #[inline(always)]
                    |&a, &b| floored(op, a, b, of(BinaryOp::Div, a, b)),
                );
            } else {
                writer.zip(
                    dividends,
                    divisors,
                    #[inline(always)]
                    |&a, &b| of(op, a, b),
                );
            }
        },
    );
}

/// As [`divide`], where all the divisors are the same.
pub(super) fn divide_by_number(op: BinaryOp, inputs: &[Slice<'_>], output: &mut Output<'_>) {
    #[inline(never)]
    fn of<const BITS: usize, T: Int, U: Int + Unsigned>(
        op: BinaryOp,
        inputs: &[Slice<'_>],
        output: &mut Output<'_>,
    ) {
        let b = inputs[1].get::<T>()[0];
        if size::<T, U>(b) <= U::one() {
            return divide(op, inputs, output);
        }
        let divisor = U::divisor(size(b));
        vectorized::<BITS, _>(
            #[inline(always)]
            move || {
                let mut writer = output.writer();
                let of = |op, &a: &T| finish(op, a, b, size::<T, U>(a).over(divisor));
                if op == BinaryOp::Div {
                    writer.map(
                        inputs[0].get(),
                        #[inline(always)]
                        |a| of(BinaryOp::Div, a),
                    );
                } else if op == BinaryOp::FloorDiv && b > T::zero() {
                    writer.map(
                        inputs[0].get(),
                        #[inline(always)]
                        |&a: &T| {
                            floor_quotient(
                                a,
                                #[inline(always)]
                                |a| convert(&convert::<T, U>(&a).over(divisor)),
                            )
                        },
                    );
                } else if is_floored(op) {
                    writer.map(
                        inputs[0].get(),
                        #[inline(always)]
                        |a| floored(op, *a, b, of(BinaryOp::Div, a)),
                    );
                } else {
                    writer.map(
                        inputs[0].get(),
                        #[inline(always)]
                        |a| of(op, a),
                    );
                }
            },
        );
    }
    match output.dtype() {
        DType::I64 => of::<512, i64, u64>(op, inputs, output),
        DType::U64 => of::<256, u64, u64>(op, inputs, output),
        DType::I32 => divide_by_reciprocal(op, inputs, output),
        DType::U32 => of::<256, u32, u32>(op, inputs, output),
        DType::I16 => of::<256, i16, u16>(op, inputs, output),
        DType::U16 => of::<128, u16, u16>(op, inputs, output),
        DType::U8 => of::<512, u8, u8>(op, inputs, output),
        _ => of::<128, i8, u8>(op, inputs, output),
    }
}

/// Faster for `i32` than the upper half of a product, which takes many shuffles.
fn divide_by_reciprocal(op: BinaryOp, inputs: &[Slice<'_>], output: &mut Output<'_>) {
    let (dividends, b) = (inputs[0].get::<i32>(), inputs[1].get::<i32>()[0]);
    let Some(reciprocal) = Reciprocal::of(b) else { return divide(op, inputs, output) };
    let wrap = if op == BinaryOp::RemEuclid { b.wrapping_abs() } else { 0 };
    vectorized::<512, _>(
        #[inline(always)]
        move || {
            let mut writer = output.writer();
            if op == BinaryOp::Div {
                return writer.map(dividends, |&a| reciprocal.times(a));
            }
            if op == BinaryOp::FloorDiv && b > 0 {
                return writer.map(dividends, |&a| floor_quotient(a, |a| reciprocal.times(a)));
            }
            if is_floored(op) {
                return writer.map(
                    dividends,
                    #[inline(always)]
                    |&a| floored(op, a, b, reciprocal.times(a)),
                );
            }
            writer.map(
                dividends,
                #[inline(always)]
                |&a| {
                    let remainder = a - reciprocal.times(a) * b;
                    remainder.wrapping_add(if remainder < 0 { wrap } else { 0 })
                },
            );
        },
    );
}

/// Squares and multiplies a block at a time, once for each bit of its greatest exponent.
pub(super) fn power(inputs: &[Slice<'_>], output: &mut Output<'_>) {
    const BLOCK: usize = 256;

    fn of<K: Int>(bases: &[K], exponents: &[K], output: &mut Output<'_>) {
        let (mut writer, mut squares) = (output.writer::<K>(), [K::zero(); BLOCK]);
        for (bases, exponents) in bases.chunks(BLOCK).zip(exponents.chunks(BLOCK)) {
            let (squares, results) = (&mut squares[..bases.len()], writer.slots(bases.len()));
            squares.copy_from_slice(bases);
            results.fill(K::one());
            let bits = exponents.iter().fold(K::zero(), |bits, &exponent| bits | exponent);
            for bit in 0..8 * size_of::<K>() - bits.leading_zeros() as usize {
                let (squares, results, bit) = (&mut *squares, &mut *results, K::one() << bit);
                vectorized::<256, _>(
                    #[inline(always)]
                    move || {
                        let (squares, exponents) =
                            (&mut squares[..results.len()], &exponents[..results.len()]);
                        for k in 0..results.len() {
                            let factor =
                                select_unpredictable(exponents[k] & bit == K::zero(), K::one(), squares[k]);
                            results[k] = results[k].wrapping_mul(&factor);
                            squares[k] = squares[k].wrapping_mul(&squares[k]);
                        }
                    },
                );
            }
        }
    }
    with_dtype!(output.dtype().carrier(), K in [U8 U16 U32 U64] => of::<K>(inputs[0].get(), inputs[1].get(), output));
}
