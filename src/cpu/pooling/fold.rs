//! The innermost loops of pooling, which combine runs of elements. `LANES` elements are held in registers at a time.

use crate::dtype::Element;

/// An associative way to combine two elements.
pub(super) trait Fold<T: Copy> {
    const IDENTITY: T;
    const IS_LINEAR: bool = false;

    fn combine(total: T, value: T) -> T;
}

pub(super) struct Total;

/// The maximum, in which NaN wins.
pub(super) struct Greatest;

macro_rules! floats {
    ($($T:ident),+) => {$(
        impl Fold<$T> for Total {
            const IDENTITY: $T = 0.0;
            const IS_LINEAR: bool = true;

            #[inline(always)]
            fn combine(total: $T, value: $T) -> $T {
                total + value
            }
        }

        impl Fold<$T> for Greatest {
            const IDENTITY: $T = $T::NEG_INFINITY;

            #[inline(always)]
            fn combine(total: $T, value: $T) -> $T {
                let greater = if value > total { value } else { total };
                if value.is_nan() { value } else { greater }
            }
        }
    )+};
}
floats!(f32, f64);

macro_rules! integers {
    ($($T:ident),+) => {$(
        impl Fold<$T> for Greatest {
            const IDENTITY: $T = $T::MIN;

            #[inline(always)]
            fn combine(total: $T, value: $T) -> $T {
                total.max(value)
            }
        }
    )+};
}
integers!(u8, i64, u64);

/// `count` positions, `step` apart.
#[derive(Clone, Copy)]
pub(super) struct Taps {
    pub first: usize,
    pub step: usize,
    pub count: usize,
}

#[inline(always)]
fn lanes<T: Element + Copy, F: Fold<T>, const LANES: usize>(source: &[T], taps: Taps) -> [T; LANES] {
    let (mut totals, mut at) = ([F::IDENTITY; LANES], taps.first);
    for _ in 0..taps.count {
        let values = &source[at..at + LANES];
        // A counted loop, because iterators are slow in a debug build.
        let mut lane = 0;
        while lane < LANES {
            totals[lane] = F::combine(totals[lane], values[lane]);
            lane += 1;
        }
        at += taps.step;
    }
    totals
}

/// Combines the taps in order.
#[inline(always)]
pub(super) fn in_order<T: Element + Copy, F: Fold<T>>(source: &[T], taps: Taps) -> T {
    lanes::<T, F, 1>(source, taps)[0]
}

/// Combines a long run, in several chains.
#[inline(always)]
pub(super) fn run<T: Element + Copy, F: Fold<T>, const LANES: usize>(source: &[T]) -> T {
    /// The most terms in a chain, for accuracy.
    const DEPTH: usize = 256;
    let mut total = F::IDENTITY;
    for block in source.chunks(DEPTH * LANES) {
        let (whole, rest) = (block.len() / LANES, block.len() % LANES);
        let totals = lanes::<T, F, LANES>(block, Taps { first: 0, step: LANES, count: whole });
        let head = in_order::<T, F>(&totals, Taps { first: 0, step: 1, count: LANES });
        let tail = in_order::<T, F>(block, Taps { first: whole * LANES, step: 1, count: rest });
        total = F::combine(total, F::combine(head, tail));
    }
    total
}

/// Combines the runs of `len` elements that start at the taps, in order, into the start of `target`. If `len` is less than
/// `LANES`, it may overwrite the first `LANES` elements.
#[inline(always)]
pub(super) fn runs<T: Element + Copy, F: Fold<T>, const LANES: usize>(
    source: &[T],
    taps: Taps,
    len: usize,
    target: &mut [T],
) {
    let from = |at: usize| Taps { first: taps.first + at, ..taps };
    if len < LANES && taps.first + taps.count.saturating_sub(1) * taps.step + LANES > source.len() {
        return (0..len).for_each(|at| target[at] = in_order::<T, F>(source, from(at)));
    }
    // The last lanes overlap those before them.
    let (mut next, last) = (0, len.saturating_sub(LANES));
    while next < len {
        let at = next.min(last);
        target[at..at + LANES].copy_from_slice(&lanes::<T, F, LANES>(source, from(at)));
        next += LANES;
    }
}

/// Combines each element of `target` with the matching one of `source`.
#[inline(always)]
pub(super) fn merge<T: Element + Copy, F: Fold<T>>(target: &mut [T], source: &[T]) {
    target.iter_mut().zip(source).for_each(|(total, &value)| *total = F::combine(*total, value));
}
