//! The lanes of a fixed tensor, and their totals and extremes.

use num_complex::Complex;

use super::repr::INLINE_LEN;
use crate::backend::ReduceOp;
use crate::cpu::reduce::reduce_small;
use crate::dtype::{BinaryOp, Comparison, Element, convert};
use crate::math::Wide;
use crate::storage::{Output, Slabs, Slice};

/// The elements that a reduction turns into one result: `len` of a tensor's, from `start`, `step` apart.
#[derive(Clone)]
pub struct Lane<'a, T> {
    elements: &'a [T],
    start: usize,
    step: usize,
    len: usize,
}

impl<'a, T: Element> Lane<'a, T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn new(elements: &'a [T], start: usize, step: usize, len: usize) -> Self {
        Self { elements, start, step, len }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn len(&self) -> usize {
        self.len
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn get(&self, position: usize) -> &'a T {
        &self.elements[self.start + position * self.step]
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn iter(&self) -> impl Iterator<Item = &'a T> {
        (0..self.len).map(|position| self.get(position))
    }

    /// Whether the tensor is inline, and so has too few elements to repay a call to a vector kernel.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn is_inline(&self) -> bool {
        self.elements.len() <= INLINE_LEN
    }

    /// The result of the CPU's own kernel, if the lane is long and contiguous.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn by_kernel<U: Element>(&self, op: ReduceOp) -> Option<U> {
        if const { T::DTYPE.is_half() } || self.step != 1 || self.len <= INLINE_LEN {
            return None;
        }
        let (run, mut result) = (Slice::new(&self.elements[self.start..][..self.len]), [U::default()]);
        Output::overwrite(&mut result, |output| reduce_small(op, run, output));
        let [result] = result;
        Some(result)
    }
}

/// A reduction of one lane, with its further arguments. Unlike a closure, it lets [`reduce`] serve every shape.
pub type Formula<T, A, U> = fn(&Lane<'_, T>, A) -> U;

/// Sets each of `results` to `formula` of its lane along the middle axis of `slabs`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn reduce<T: Element, U, A: Copy>(
    elements: &[T],
    Slabs { outer, len, inner }: Slabs,
    results: &mut [U],
    formula: Formula<T, A, U>,
    argument: A,
) {
    // The other axes of an empty shape may be of any length.
    for slab in 0..if inner == 0 { 0 } else { outer } {
        for column in 0..inner {
            let lane = Lane::new(elements, slab * len * inner + column, inner, len);
            results[slab * inner + column] = formula(&lane, argument);
        }
    }
}

/// Combines values pairwise. More than 16 are first gathered in 16 chains.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn pairwise<W: Element>(op: BinaryOp, identity: W, len: usize, value: impl Fn(usize) -> W) -> W {
    let mut values: [W; INLINE_LEN] = std::array::from_fn(|_| identity.clone());
    let mut chains = len.min(INLINE_LEN);
    for (k, first) in values[..chains].iter_mut().enumerate() {
        *first = value(k);
    }
    for block in 1..len.div_ceil(INLINE_LEN) {
        for (k, chain) in values.iter_mut().enumerate() {
            if block * INLINE_LEN + k < len {
                *chain = W::binary(op, chain, &value(block * INLINE_LEN + k));
            }
        }
    }
    // Four halvings, as a counted loop so that it unrolls.
    for _ in 0..INLINE_LEN.ilog2() {
        let upper = chains.div_ceil(2);
        for k in 0..chains / 2 {
            values[k] = W::binary(op, &values[k], &values[upper + k]);
        }
        chains = upper;
    }
    values[0].clone()
}

/// The sum or the product, accumulated in `U`'s working dtype.
#[cfg_attr(not(debug_assertions), inline(always))]
fn total<T: Element, U: Element>(op: BinaryOp, lane: &Lane<'_, T>) -> U {
    let identity = op == BinaryOp::Mul;
    if const { U::DTYPE.is_half() } {
        convert(&pairwise::<f32>(
            op,
            convert(&identity),
            lane.len,
            #[inline(always)]
            |k| convert(lane.get(k)),
        ))
    } else {
        pairwise(
            op,
            convert(&identity),
            lane.len,
            #[inline(always)]
            |k| convert(lane.get(k)),
        )
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn sum<T: Element, U: Element>(lane: &Lane<'_, T>, (): ()) -> U {
    if let Some(sum) = lane.by_kernel(ReduceOp::Sum) { sum } else { total(BinaryOp::Add, lane) }
}

/// No partial product of floats leaves the range.
#[inline]
pub fn prod<T: Element, U: Element>(lane: &Lane<'_, T>, (): ()) -> U {
    if const { U::DTYPE.is_float() } {
        convert(&Wide::<f64>::product(lane.iter().map(convert)))
    } else if const { U::DTYPE.is_complex() } {
        convert(&Wide::<Complex<f64>>::product(lane.iter().map(convert)))
    } else {
        total(BinaryOp::Mul, lane)
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn any<T: Element>(lane: &Lane<'_, T>, (): ()) -> bool {
    lane.iter().fold(false, |any, x| any | convert::<T, bool>(x))
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn all<T: Element>(lane: &Lane<'_, T>, (): ()) -> bool {
    lane.iter().fold(true, |all, x| all & convert::<T, bool>(x))
}

/// Whether `new` replaces `held` as the greatest or the least so far. The first NaN wins, and then the first of equals.
#[cfg_attr(not(debug_assertions), inline(always))]
fn beats<const GREATEST: bool, T: Element>(new: &T, held: &T) -> bool {
    let (low, high) = if GREATEST { (new, held) } else { (held, new) };
    !(T::compare(Comparison::NotEqual, held, held) | T::compare(Comparison::LessEqual, low, high))
}

/// The greatest or the least of one or more elements.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn extreme<const GREATEST: bool, T: Element>(lane: &Lane<'_, T>, (): ()) -> T {
    if let Some(extreme) = lane.by_kernel(if GREATEST { ReduceOp::Max } else { ReduceOp::Min }) {
        return extreme;
    }
    let mut held = lane.get(0).clone();
    for position in 1..lane.len {
        let new = lane.get(position).clone();
        held = std::hint::select_unpredictable(beats::<GREATEST, T>(&new, &held), new, held);
    }
    held
}

/// The position of [`extreme`].
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn position<const GREATEST: bool, T: Element>(lane: &Lane<'_, T>, (): ()) -> i64 {
    let mut best = 0;
    for position in 1..lane.len {
        if beats::<GREATEST, T>(lane.get(position), lane.get(best)) {
            best = position;
        }
    }
    best as i64
}
