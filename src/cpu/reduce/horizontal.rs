//! Sums and extremes of one slice of floats, for use beneath a dispatch.

use super::scan::{Compensated, Running};
use crate::math::{Isa, Lane, Mask, Native, Register, Vector};

/// The longest slice that [`sum`] adds as accurately as a pairwise sum would.
pub(crate) const LEAF: usize = 8192;

/// A function that applies alike to a number and to each lane of a register.
pub(crate) trait Term<T: Lane>: Copy {
    fn of_one(self, x: T) -> T;
    fn of<V: Vector<Lane = T>>(self, x: V) -> V;
}

#[derive(Clone, Copy)]
pub(crate) struct Itself;

impl<T: Lane> Term<T> for Itself {
    #[inline(always)]
    fn of_one(self, x: T) -> T {
        x
    }

    #[inline(always)]
    fn of<V>(self, x: V) -> V {
        x
    }
}

/// The square of the distance from a centre.
#[derive(Clone, Copy)]
pub(crate) struct SquaredFrom<T>(pub(crate) T);

impl<T: Lane> Term<T> for SquaredFrom<T> {
    #[inline(always)]
    fn of_one(self, x: T) -> T {
        (x - self.0) * (x - self.0)
    }

    #[inline(always)]
    fn of<V: Vector<Lane = T>>(self, x: V) -> V {
        let distance = x - x.splat(self.0);
        distance * distance
    }
}

/// The four registers that `block` fills.
#[inline(always)]
fn load_four<T: Lane, S: Isa>(simd: S, block: &[T]) -> [Native<T, S>; 4] {
    let lanes = Native::<T, S>::LEN;
    [
        Vector::load(simd, &block[..lanes]),
        Vector::load(simd, &block[lanes..2 * lanes]),
        Vector::load(simd, &block[2 * lanes..3 * lanes]),
        Vector::load(simd, &block[3 * lanes..]),
    ]
}

/// Adds the terms of up to [`LEAF`] elements, in a tree whose chains stay short.
#[inline(always)]
pub(crate) fn sum<T: Lane, S: Isa>(simd: S, x: &[T], term: impl Term<T>) -> T {
    let lanes = Native::<T, S>::LEN;
    let (body, tail) = x.split_at(x.len() / lanes * lanes);
    // Adding `-0.0` changes nothing, not even a zero's sign.
    let mut last = T::narrow(-0.0);
    let zero = Native::<T, S>::filled(simd, last);
    for &x in tail {
        last += term.of_one(x);
    }
    if body.is_empty() {
        return last;
    }
    let mut total = zero;
    if body.len() < 4 * lanes {
        for register in body.chunks_exact(lanes) {
            total = total + term.of(Native::<T, S>::load(simd, register));
        }
        return total.total() + last;
    }
    for run in body.chunks(64 * lanes) {
        let [mut even, mut odd] = [zero; 2];
        let blocks = run.chunks_exact(4 * lanes);
        for register in blocks.remainder().chunks_exact(lanes) {
            odd = odd + term.of(Native::<T, S>::load(simd, register));
        }
        for block in blocks {
            let [a, b, c, d] = load_four(simd, block);
            even = even + (term.of(a) + term.of(b));
            odd = odd + (term.of(c) + term.of(d));
        }
        total = total + (even + odd);
    }
    total.total() + last
}

/// As [`sum`], of any number of elements but none.
#[inline(always)]
pub(crate) fn long_sum<T: Lane, S: Isa>(simd: S, x: &[T], term: impl Term<T>) -> T {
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
pub(crate) fn extreme<const MAX: bool, T: Lane, S: Isa>(simd: S, x: &[T]) -> T {
    #[inline(always)]
    fn better<const MAX: bool, V: Register>(a: V, b: V) -> V {
        if MAX { a.quick_max(b) } else { a.quick_min(b) }
    }

    let lanes = Native::<T, S>::LEN;
    if x.len() < lanes {
        let (mut best, mut any_nan) = (x[0], false);
        for &x in x {
            let beats = if MAX { x.widen() > best.widen() } else { x.widen() < best.widen() };
            (best, any_nan) = (if beats { x } else { best }, any_nan | x.widen().is_nan());
        }
        return if any_nan { T::narrow(f64::NAN) } else { best };
    }
    // The last register covers the tail, and seeing an element twice does no harm. What the processor's
    // `max` makes of NaN varies, so NaN is looked for apart.
    let mut best = Native::<T, S>::load(simd, &x[x.len() - lanes..]);
    let mut ordered = best.le(best);
    let blocks = x.chunks_exact(4 * lanes);
    for register in blocks.remainder().chunks_exact(lanes) {
        let register = Native::<T, S>::load(simd, register);
        ordered = ordered & register.le(register);
        best = better::<MAX, _>(best, register);
    }
    for block in blocks {
        let [a, b, c, d] = load_four(simd, block);
        ordered = ordered & (a.ordered(b) & c.ordered(d));
        best = better::<MAX, _>(best, better::<MAX, _>(better::<MAX, _>(a, b), better::<MAX, _>(c, d)));
    }
    match (!ordered.all(), MAX) {
        (true, _) => T::narrow(f64::NAN),
        (false, true) => best.greatest(),
        (false, false) => best.least(),
    }
}
