//! A vectorised quicksort of floats, none of them NaN. Other keys are first made into floats that sort as they do.
//!
//! A long part is partitioned in place. One that fits the first-level cache moves to and fro between its place and a
//! spare buffer, so that its loop needs no branch. Zeros count as equal, and may come back with either sign.

use std::ops::Range;

use super::network::{self, sort_singly};
use crate::cpu::machine::isa::choose;
use crate::cpu::machine::prefetch::prefetch;
use crate::math::{Isa, Lane, Native, Register};

/// The elements of the longest part that uses the spare buffer.
pub(super) const SPARE: usize = 4096;

/// The registers that a partition in place reads between two branches.
const BATCH: usize = 8;

/// Sorts lanes of one length.
pub(super) struct Quicksort<T> {
    spare: Vec<T>,
}

impl<T: Lane> Quicksort<T> {
    pub(super) fn new(len: usize) -> Self {
        Self { spare: vec![T::default(); len.min(SPARE)] }
    }

    pub(super) fn sort(&mut self, elements: &mut [T]) {
        self.select(elements, 0..elements.len());
    }

    /// Puts at the places `wanted` what a sort would, and leaves long parts elsewhere unsorted.
    pub(super) fn select(&mut self, elements: &mut [T], wanted: Range<usize>) {
        let depth = 2 * (elements.len() | 1).ilog2() + 4;
        choose!(isa => self.sort_on(isa, elements, wanted.clone(), depth));
    }

    /// After `depth` more partitions, falls back on a sort whose worst case is better.
    fn sort_on<I: Isa>(&mut self, isa: I, mut elements: &mut [T], mut wanted: Range<usize>, mut depth: u32) {
        // Narrow registers cannot gather the lanes of a mask in one step.
        if const { size_of::<Native<T, I>>() < 32 } {
            return select_singly(elements, wanted);
        }
        while elements.len() > SPARE {
            if depth == 0 {
                return sort_singly(elements);
            }
            depth -= 1;
            let (pivot, spare) = (pivot(elements), &mut self.spare[..]);
            let mut len = isa.enable(
                #[inline(always)]
                || partition_in_place::<false, Native<T, I>>(isa, elements, spare, pivot),
            );
            if len == 0 {
                len = isa.enable(
                    #[inline(always)]
                    || partition_in_place::<true, Native<T, I>>(isa, elements, spare, pivot),
                );
            } else if wanted.start < len {
                self.sort_on(isa, &mut elements[..len], wanted.start..wanted.end.min(len), depth);
            }
            if wanted.end <= len {
                return;
            }
            (elements, wanted) = (&mut elements[len..], wanted.start.saturating_sub(len)..wanted.end - len);
        }
        Part { spare: &mut self.spare[..elements.len()], home: elements, is_home: true }.sort(isa, depth);
    }
}

/// As [`Quicksort::select`], without registers.
fn select_singly<T: Lane>(mut elements: &mut [T], wanted: Range<usize>) {
    let order = |a: &T, b: &T| a.widen().total_cmp(&b.widen());
    if wanted.end < elements.len() {
        elements = elements.select_nth_unstable_by(wanted.end, order).0;
    }
    if wanted.start > 0 {
        elements = elements.select_nth_unstable_by(wanted.start - 1, order).2;
    }
    sort_singly(elements);
}

/// The same range of both buffers. The elements are in one, and end up in `home`.
struct Part<'a, T> {
    home: &'a mut [T],
    spare: &'a mut [T],
    is_home: bool,
}

impl<T: Lane> Part<'_, T> {
    fn sort<I: Isa>(mut self, isa: I, mut depth: u32) {
        while self.home.len() > network::capacity::<T, I>() {
            if depth == 0 {
                if !self.is_home {
                    self.home.copy_from_slice(self.spare);
                }
                return sort_singly(self.home);
            }
            depth -= 1;
            let (source, target) =
                if self.is_home { (&*self.home, &mut *self.spare) } else { (&*self.spare, &mut *self.home) };
            let pivot = pivot(source);
            let mut len = isa.enable(
                #[inline(always)]
                || partition::<false, Native<T, I>>(isa, source, target, pivot),
            );
            let is_least = len == 0;
            if is_least {
                len = isa.enable(
                    #[inline(always)]
                    || partition::<true, Native<T, I>>(isa, source, target, pivot),
                );
            }
            let ((home, rest_home), (spare, rest_spare)) =
                (self.home.split_at_mut(len), self.spare.split_at_mut(len));
            if is_least {
                home.fill(pivot);
            } else {
                Part { home, spare, is_home: !self.is_home }.sort(isa, depth);
            }
            self = Part { home: rest_home, spare: rest_spare, is_home: !self.is_home };
        }
        let source = (!self.is_home).then_some(&*self.spare);
        network::sort(isa, source, self.home);
    }
}

/// The median of the medians of three samples of three.
#[inline]
fn pivot<T: Lane>(elements: &[T]) -> T {
    let (min, max) = (|a: T, b: T| if a < b { a } else { b }, |a: T, b: T| if a < b { b } else { a });
    let median = |[a, b, c]: [T; 3]| max(min(a, b), min(max(a, b), c));
    let step = (elements.len() - 1) / 8;
    let sample =
        |first: usize| [elements[first * step], elements[(first + 3) * step], elements[(first + 6) * step]];
    median([median(sample(0)), median(sample(1)), median(sample(2))])
}

#[inline(always)]
fn precedes<const OR_EQUAL: bool, V: Register>(x: V, pivot: V) -> V::Mask {
    if OR_EQUAL { x.le(pivot) } else { x.lt(pivot) }
}

/// Moves the elements below the pivot, or if `OR_EQUAL` those not above it, to the front of `target`, and the others to
/// its back. Returns how many are in front. There are at least three registers of them.
#[inline(always)]
fn partition<const OR_EQUAL: bool, V: Register>(
    isa: V::Isa,
    source: &[V::Lane],
    target: &mut [V::Lane],
    pivot: V::Lane,
) -> usize {
    let (pivot, lanes) = (V::filled(isa, pivot), V::LEN);
    let (odd, x) = (source.len() % lanes, V::load(isa, &source[..lanes]));
    let is_odd = x.positions().below(odd as f64);
    let ([first, _], mut front) = x.split(precedes::<OR_EQUAL, V>(x, pivot) & is_odd);
    first.store(&mut target[..lanes]);
    x.split(!(!precedes::<OR_EQUAL, V>(x, pivot) & is_odd)).0[1].store(&mut target[source.len() - lanes..]);
    let mut back = source.len() - (odd - front);
    let (body, last) = source[odd..].split_at(source.len() - odd - lanes);
    for x in body.chunks_exact(lanes) {
        distribute::<OR_EQUAL, V>(V::load(isa, x), pivot, target, &mut front, &mut back);
    }
    let x = V::load(isa, last);
    let ([first, second], count) = x.split(precedes::<OR_EQUAL, V>(x, pivot));
    first.when(x.positions().below(count as f64), second).store(&mut target[front..back]);
    front + count
}

/// Stores a whole register at each end of the gap from `front` to `back`, and narrows the gap by the lanes that belong
/// there. The others land within it, and are overwritten later.
#[inline(always)]
fn distribute<const OR_EQUAL: bool, V: Register>(
    x: V,
    pivot: V,
    target: &mut [V::Lane],
    front: &mut usize,
    back: &mut usize,
) {
    let ([first, second], count) = x.split(precedes::<OR_EQUAL, V>(x, pivot));
    first.store(&mut target[*front..*front + V::LEN]);
    second.store(&mut target[*back - V::LEN..*back]);
    (*front, *back) = (*front + count, *back + count - V::LEN);
}

/// As [`partition`]. A batch from each end is set aside, and the next is always read from the end with less room.
#[inline(always)]
fn partition_in_place<const OR_EQUAL: bool, V: Register>(
    isa: V::Isa,
    elements: &mut [V::Lane],
    spare: &mut [V::Lane],
    pivot: V::Lane,
) -> usize {
    let (batch, pivots) = (BATCH * V::LEN, V::filled(isa, pivot));
    let (mut front, mut back) = (0, elements.len());
    let mut unread = batch + back % batch..back - batch;
    let aside = &mut spare[..unread.start + batch];
    aside[..unread.start].copy_from_slice(&elements[..unread.start]);
    aside[unread.start..].copy_from_slice(&elements[unread.end..]);
    while !unread.is_empty() {
        let start = if unread.start - front <= back - unread.end {
            prefetch(elements.as_ptr().wrapping_add(unread.start + 4 * batch), batch);
            unread.start += batch;
            unread.start - batch
        } else {
            prefetch(elements.as_ptr().wrapping_add(unread.end).wrapping_sub(5 * batch), batch);
            unread.end -= batch;
            unread.end
        };
        let (source, mut registers) = (&elements[start..start + batch], [pivots; BATCH]);
        for (register, lanes) in registers.iter_mut().zip(source.chunks_exact(V::LEN)) {
            *register = V::load(isa, lanes);
        }
        for x in registers {
            distribute::<OR_EQUAL, V>(x, pivots, elements, &mut front, &mut back);
        }
    }
    front + partition::<OR_EQUAL, V>(isa, aside, &mut elements[front..back], pivot)
}
