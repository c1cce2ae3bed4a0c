//! Moving rows, where each lane may move other ones.

use crate::cpu::linalg::factor::entry::{Entry, MaskOf, any, index_in, is_index};
use crate::cpu::linalg::factor::view::MatMut;

/// Exchanges two rows in the lanes where `mask` holds, which it does in some.
#[cfg_attr(not(unoptimised), inline(always))]
pub(super) fn swap_rows<X: Entry>(mut x: MatMut<'_, X>, [i, j]: [usize; 2], mask: MaskOf<X>) {
    let (first, second) = x.row_and(i, j);
    for k in 0..first.len() {
        let (a, b) = (first[k], second[k]);
        (first[k], second[k]) = if X::LANES == 1 { (b, a) } else { (b.select(mask, a), a.select(mask, b)) };
    }
}

/// Makes row `i` of `target` the row `order[i]` of `source`.
#[cfg_attr(not(unoptimised), inline(always))]
pub(in crate::cpu::linalg::factor) fn permute_rows<X: Entry>(
    mut target: MatMut<'_, X>,
    order: &[X],
    source: &[X],
) {
    let width = target.columns;
    for (i, from) in order.iter().enumerate() {
        let row = target.row(i);
        if X::LANES == 1 {
            row.copy_from_slice(&source[index_in(from.re()) * width..][..width]);
            continue;
        }
        for j in 0..order.len() {
            let mask = is_index(from.re(), j);
            if any(mask) {
                for (slot, x) in row.iter_mut().zip(&source[j * width..]) {
                    *slot = x.select(mask, *slot);
                }
            }
        }
    }
}
