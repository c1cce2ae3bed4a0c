//! Gaussian elimination with partial pivoting.

use super::Unblocked;
use super::rows::swap_rows;
use crate::cpu::linalg::factor::entry::{Entry, any, is_index};
use crate::cpu::linalg::factor::routines::Routines;
use crate::cpu::linalg::factor::view::MatMut;
use crate::math::Vector;

/// It divides by each pivot, and not by way of the reciprocal, so that equal rows cancel exactly.
#[cfg_attr(not(unoptimised), inline(always))]
pub(super) fn factor<X: Entry>(
    with: Unblocked<X>,
    a: &[X],
    n: usize,
    factors: &mut [X],
    order: &mut [X],
) -> X::Part {
    let (factors, order, zero) = (&mut factors[..n * n], &mut order[..n], with.zero());
    factors.copy_from_slice(&a[..n * n]);
    for (i, slot) in order.iter_mut().enumerate() {
        *slot = with.number(i as f64);
    }
    let mut sign = zero.constant(1.0);
    for k in 0..n.saturating_sub(1) {
        let (mut largest, mut row) = (factors[k * n + k].size(), zero.constant(k as f64));
        for i in k + 1..n {
            let size = factors[i * n + k].size();
            // NaN is the largest of all, so that it spreads to the results and is not taken for a singular matrix.
            let is_larger = !size.le(largest) & largest.le(largest);
            (largest, row) = (size.when(is_larger, largest), zero.constant(i as f64).when(is_larger, row));
        }
        for i in k + 1..n {
            let swapped = is_index(row, i);
            if any(swapped) {
                swap_rows(MatMut::new(factors, n, n), [k, i], swapped);
                swap_rows(MatMut::new(order, n, 1), [k, i], swapped);
                sign = (-sign).when(swapped, sign);
            }
        }
        // Beneath a pivot of zero there are only zeros.
        let pivot = with.number(1.0).select(largest.le(zero), factors[k * n + k]);
        let mut rows = MatMut::new(factors, n, n);
        for i in k + 1..n {
            let (row, pivot_row) = rows.row_and(i, k);
            let multiple = row[k].over(pivot);
            row[k] = multiple;
            with.subtract_multiple(&mut row[k + 1..], multiple, &pivot_row[k + 1..]);
        }
    }
    sign
}
