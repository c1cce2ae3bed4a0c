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
fn combined<T: Copy, F: Fold<T>, const LANES: usize>(mut totals: [T; LANES], values: &[T]) -> [T; LANES] {
    // A counted loop, because iterators are slow in a debug build.
    let (values, mut lane) = (&values[..LANES], 0);
    while lane < LANES {
        totals[lane] = F::combine(totals[lane], values[lane]);
        lane += 1;
    }
    totals
}

#[inline(always)]
fn lanes<T: Element + Copy, F: Fold<T>, const LANES: usize>(source: &[T], taps: Taps) -> [T; LANES] {
    let (mut totals, mut at) = ([F::IDENTITY; LANES], taps.first);
    for _ in 0..taps.count {
        totals = combined::<T, F, LANES>(totals, &source[at..at + LANES]);
        at += taps.step;
    }
    totals
}

/// As [`runs`], for the common windows of 2 and 3 taps, whose loops are unrolled. It leaves the elements after the last whole lanes.
#[inline(always)]
fn short_runs<T: Element + Copy, F: Fold<T>, const LANES: usize>(source: &[T], taps: Taps, target: &mut [T]) {
    let target = target.as_chunks_mut::<LANES>().0;
    let len = target.len();
    let run = |tap: usize| &source[taps.first + tap * taps.step..].as_chunks::<LANES>().0[..len];
    let (a, b, c) = (run(0), run(1), run(taps.count - 1));
    for at in 0..len {
        // Without this barrier, LLVM vectorises across the iterations, with gathers.
        std::hint::black_box(());
        let pair = combined::<T, F, LANES>(a[at], &b[at]);
        target[at] = if taps.count == 2 { pair } else { combined::<T, F, LANES>(pair, &c[at]) };
    }
}

/// Combines the taps in order.
#[inline(always)]
fn in_order<T: Element + Copy, F: Fold<T>>(source: &[T], taps: Taps) -> T {
    lanes::<T, F, 1>(source, taps)[0]
}

/// Combines a long run, in several chains.
#[inline(always)]
fn run<T: Element + Copy, F: Fold<T>, const LANES: usize>(source: &[T]) -> T {
    /// The most terms in a chain, for accuracy.
    const DEPTH: usize = 256;
    // The compiler may reorder integers by itself.
    if const { !T::DTYPE.is_float() } {
        return source.iter().fold(F::IDENTITY, |total, &value| F::combine(total, value));
    }
    let mut total = F::IDENTITY;
    for block in source.chunks(DEPTH * LANES) {
        let (whole, rest) = (block.len() / LANES, block.len() % LANES);
        let totals = lanes::<T, F, LANES>(block, Taps { first: 0, step: LANES, count: whole });
        let head = in_order::<T, F>(
            &lanes::<T, F, 4>(&totals, Taps { first: 0, step: 4, count: LANES / 4 }),
            Taps { first: 0, step: 1, count: 4 },
        );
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
    if matches!(taps.count, 2 | 3) {
        short_runs::<T, F, LANES>(source, taps, &mut target[..len]);
        next = len / LANES * LANES;
    }
    while next < len {
        let at = next.min(last);
        target[at..at + LANES].copy_from_slice(&lanes::<T, F, LANES>(source, from(at)));
        next += LANES;
    }
}

/// Combines the same taps in each of several lines, which are `from` apart in the source and `to` apart in the target.
#[inline(always)]
pub(super) fn in_lines<T: Element + Copy, F: Fold<T>, const LANES: usize>(
    source: &[T],
    taps: Taps,
    lines: usize,
    [from, to]: [usize; 2],
    target: &mut [T],
) {
    let in_line = |line: usize| Taps { first: taps.first + line * from, ..taps };
    match taps.count {
        2 => (0..lines).for_each(|line| {
            target[line * to] = in_order::<T, F>(source, Taps { count: 2, ..in_line(line) })
        }),
        count if taps.step == 1 && count >= 2 * LANES => {
            for line in 0..lines {
                target[line * to] = run::<T, F, LANES>(&source[in_line(line).first..][..count]);
            }
        }
        _ => (0..lines).for_each(|line| target[line * to] = in_order::<T, F>(source, in_line(line))),
    }
}

/// Combines each element of `target` with the matching one of `source`.
#[inline(always)]
pub(super) fn merge<T: Element + Copy, F: Fold<T>>(target: &mut [T], source: &[T]) {
    target.iter_mut().zip(source).for_each(|(total, &value)| *total = F::combine(*total, value));
}
