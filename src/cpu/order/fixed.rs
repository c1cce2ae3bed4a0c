//! Ordering and searching the lanes of a fixed tensor, on the stack.

use super::search::End;
use crate::backend::SortOrder;
use crate::dtype::{Element, Scalar};
use crate::storage::{Slabs, Stack};

/// An integer that sorts as the number does, with NaN greatest and the two zeros equal.
#[inline(always)]
fn key<T: Element>(x: &T) -> u64 {
    const TOP: u64 = 1 << 63;
    match T::to_scalar(x) {
        Scalar::Signed(x) => x as u64 ^ TOP,
        Scalar::Unsigned(x) => x,
        Scalar::Float(x) if x < 0.0 => !x.to_bits(),
        Scalar::Float(x) if x >= 0.0 => x.to_bits() | TOP,
        _ => u64::MAX,
    }
}

/// Puts each lane along the middle axis of `slabs` in a stable order. The lanes of `results` get `pick` of each of the
/// first elements, and of its position, as far as they have room.
#[inline(never)]
pub(crate) fn sort<T: Element, U>(
    elements: &[T],
    Slabs { outer, len, inner }: Slabs,
    order: SortOrder,
    results: &mut [U],
    pick: impl Fn(&T, usize) -> U,
) {
    if results.is_empty() {
        return;
    }
    let (stack, keep) = (&mut Stack::<u128>::new(), results.len() / (outer * inner));
    let (pairs, flip) = (stack.zeros(len), if order == SortOrder::Descending { u64::MAX } else { 0 });
    for (slab, results) in elements.chunks_exact(len * inner).zip(results.chunks_exact_mut(keep * inner)) {
        for column in 0..inner {
            // No two pairs of a key and a position are equal, so an unstable sort gives the stable order.
            for (position, pair) in pairs.iter_mut().enumerate() {
                *pair = u128::from(key(&slab[position * inner + column]) ^ flip) << 64 | position as u128;
            }
            pairs.sort_unstable();
            for (rank, position) in pairs[..keep].iter().map(|&pair| pair as usize).enumerate() {
                results[rank * inner + column] = pick(&slab[position * inner + column], position);
            }
        }
    }
}

/// Finds where each of `values` would go in a sorted vector.
pub(crate) fn search<T: Element>(among: &[T], values: &[T], end: End, results: &mut [i64]) {
    for (result, value) in results.iter_mut().zip(values.iter().map(key)) {
        *result = among.partition_point(|x| key(x) < value || end == End::Right && key(x) == value) as i64;
    }
}

pub(crate) fn element<T: Element>(x: &T, _: usize) -> T {
    x.clone()
}

pub(crate) fn position<T>(_: &T, position: usize) -> i64 {
    position as i64
}
