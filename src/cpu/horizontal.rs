//! Sums and extremes of one slice of floats, for use beneath a dispatch.

use fearless_simd::prelude::*;

use super::scan::{Compensated, Running};
use crate::dtype::BinaryOp;
use crate::math::Lane;

/// The longest slice that [`sum`] adds as accurately as a pairwise sum would.
pub(super) const LEAF: usize = 8192;

/// A function that applies alike to a number and to each lane of a register.
pub(super) trait Term<T: Lane>: Copy {
    fn of<V: Copy + std::ops::Sub<T, Output = V> + std::ops::Mul<Output = V>>(self, x: V) -> V;
}

#[derive(Clone, Copy)]
pub(super) struct Itself;

impl<T: Lane> Term<T> for Itself {
    #[inline(always)]
    fn of<V>(self, x: V) -> V {
        x
    }
}

/// The square of the distance from a centre.
#[derive(Clone, Copy)]
pub(super) struct SquaredFrom<T>(pub(super) T);

impl<T: Lane> Term<T> for SquaredFrom<T> {
    #[inline(always)]
    fn of<V: Copy + std::ops::Sub<T, Output = V> + std::ops::Mul<Output = V>>(self, x: V) -> V {
        (x - self.0) * (x - self.0)
    }
}

/// The four registers that `block` fills.
#[inline(always)]
fn load_four<T: Lane, S: Simd>(simd: S, block: &[T]) -> [T::Native<S>; 4] {
    let lanes = <T::Native<S>>::LEN;
    [
        SimdBase::from_slice(simd, &block[..lanes]),
        SimdBase::from_slice(simd, &block[lanes..2 * lanes]),
        SimdBase::from_slice(simd, &block[2 * lanes..3 * lanes]),
        SimdBase::from_slice(simd, &block[3 * lanes..]),
    ]
}

/// Adds the terms of up to [`LEAF`] elements, in a tree whose chains stay short.
#[inline(always)]
pub(super) fn sum<T: Lane, S: Simd>(simd: S, x: &[T], term: impl Term<T>) -> T {
    let lanes = <T::Native<S>>::LEN;
    let (body, tail) = x.split_at(x.len() / lanes * lanes);
    // Adding `-0.0` changes nothing, not even a zero's sign.
    let mut last = T::narrow(-0.0);
    let zero = <T::Native<S>>::splat(simd, last);
    for &x in tail {
        last += term.of(x);
    }
    if body.is_empty() {
        return last;
    }
    let mut total = zero;
    if body.len() < 4 * lanes {
        for register in body.chunks_exact(lanes) {
            total += term.of(<T::Native<S>>::from_slice(simd, register));
        }
        return total.reduce_sum() + last;
    }
    for run in body.chunks(64 * lanes) {
        let [mut even, mut odd] = [zero; 2];
        let blocks = run.chunks_exact(4 * lanes);
        for register in blocks.remainder().chunks_exact(lanes) {
            odd += term.of(<T::Native<S>>::from_slice(simd, register));
        }
        for block in blocks {
            let [a, b, c, d] = load_four(simd, block);
            even += term.of(a) + term.of(b);
            odd += term.of(c) + term.of(d);
        }
        total += even + odd;
    }
    total.reduce_sum() + last
}

/// As [`sum`], of any number of elements but none.
#[inline(always)]
pub(super) fn long_sum<T: Lane, S: Simd>(simd: S, x: &[T], term: impl Term<T>) -> T {
    let (mut running, mut total) = (Compensated::start(0.0), 0.0);
    for leaf in x.chunks(LEAF) {
        let part = sum(simd, leaf, term);
        if x.len() <= LEAF {
            return part;
        }
        total = running.step(part.widen());
    }
    T::narrow(total)
}

/// The greatest element if `MAX`, else the least, or NaN if there is one. The slice is not empty.
#[inline(always)]
pub(super) fn extreme<const MAX: bool, T: Lane, S: Simd>(simd: S, x: &[T]) -> T {
    #[inline(always)]
    fn better<const MAX: bool, S: Simd, V: SimdBase<S>>(a: V, b: V) -> V {
        if MAX { a.max(b) } else { a.min(b) }
    }

    let lanes = <T::Native<S>>::LEN;
    if x.len() < lanes {
        let op = if MAX { BinaryOp::Maximum } else { BinaryOp::Minimum };
        return x[1..].iter().fold(x[0], |best, x| T::binary(op, &best, x));
    }
    // The last register covers the tail, and seeing an element twice does no harm. What the processor's
    // `max` makes of NaN varies, so NaN is looked for apart.
    let mut best = <T::Native<S>>::from_slice(simd, &x[x.len() - lanes..]);
    let mut any_nan = best.is_nan();
    let blocks = x.chunks_exact(4 * lanes);
    for register in blocks.remainder().chunks_exact(lanes) {
        let register = <T::Native<S>>::from_slice(simd, register);
        any_nan |= register.is_nan();
        best = better::<MAX, S, _>(best, register);
    }
    for block in blocks {
        let [a, b, c, d] = load_four(simd, block);
        any_nan |= (a.is_nan() | b.is_nan()) | (c.is_nan() | d.is_nan());
        best = better::<MAX, S, _>(
            best,
            better::<MAX, S, _>(better::<MAX, S, _>(a, b), better::<MAX, S, _>(c, d)),
        );
    }
    match (any_nan.any_true(), MAX) {
        (true, _) => T::narrow(f64::NAN),
        (false, true) => best.reduce_max(),
        (false, false) => best.reduce_min(),
    }
}
