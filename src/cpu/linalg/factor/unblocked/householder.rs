//! Householder reflections, `I - tau * v * adjoint(v)`, on a matrix that is stored with each column as a row.

use std::ops::Range;

use super::Unblocked;
use crate::cpu::linalg::factor::entry::{Entry, largest, least_square, rescaling};
use crate::cpu::linalg::factor::routines::{MOST, Routines};
use crate::cpu::linalg::factor::view::MatMut;
use crate::error::Result;
use crate::math::{Mask, Vector};
use crate::storage::Stack;

/// Replaces `x` by the `v`, which starts with 1, whose reflection leaves only the first element of `x`. Returns `tau`
/// and that element, which is real.
#[cfg_attr(not(unoptimised), inline(always))]
fn reflector<X: Entry>(with: impl Routines<X>, x: &mut [X]) -> (X, X::Part) {
    let zero = with.zero();
    let (mut tail, mut unscale) = (with.dot(&x[1..], &x[1..]).re(), zero.constant(1.0));
    let squares = x[0].squared() + tail;
    if !(least_square(zero).le(squares) & squares.below(f64::INFINITY)).all() {
        let scale = rescaling(largest(zero, x));
        for x in &mut *x {
            *x = x.times(scale);
        }
        (tail, unscale) = (with.dot(&x[1..], &x[1..]).re(), unscale / scale);
    }
    let head = x[0];
    // As in LAPACK, a column that is already reduced is not reflected.
    let is_reduced = tail.le(zero) & head.im().abs().le(zero);
    let beta = -(head.squared() + tail).sqrt().times_sign(head.re());
    let tau = (X::real(beta) - head).over_real(beta);
    let factor = with.number(0.0).select(is_reduced, with.number(1.0).over(head - X::real(beta)));
    for x in &mut x[1..] {
        *x = *x * factor;
    }
    x[0] = with.number(1.0);
    (with.number(0.0).select(is_reduced, tau), head.re().when(is_reduced, beta) * unscale)
}

/// Reduces a range of the columns, to which all earlier reflections have been applied. Each becomes its whole `v`,
/// with zeros before the 1, and its part of the triangle goes to `r`. A column past the last row has no reflection.
#[cfg_attr(not(unoptimised), inline(always))]
pub(in crate::cpu::linalg::factor) fn reduce<X: Entry>(
    with: impl Routines<X>,
    columns: &mut MatMut<'_, X>,
    range: Range<usize>,
    taus: &mut [X],
    r: &mut [X],
) {
    let (m, n) = (columns.columns, columns.rows);
    for j in range.clone() {
        let column = columns.row(j);
        for (i, x) in column[..j.min(m)].iter_mut().enumerate() {
            r[i * n + j] = std::mem::replace(x, with.number(0.0));
        }
        if j < m {
            let (tau, beta) = reflector(with, &mut column[j..]);
            (taus[j], r[j * n + j]) = (tau, X::real(beta));
            for later in j + 1..range.end {
                let (y, v) = columns.row_and(later, j);
                let multiple = tau.conj() * with.dot(&v[j..], &y[j..]);
                with.subtract_multiple(&mut y[j..], multiple, &v[j..]);
            }
        }
    }
}

/// As [`Routines::qr`], using up the columns.
#[cfg_attr(not(unoptimised), inline(always))]
pub(super) fn qr<X: Entry>(
    with: Unblocked<X>,
    mut columns: MatMut<'_, X>,
    mut q: MatMut<'_, X>,
    r: &mut [X],
) -> Result<()> {
    let (m, n) = (columns.columns, columns.rows);
    let (mut taus, mut sums) = (Stack::<X, MOST>::new(), Stack::<X, MOST>::new());
    let taus = with.zeros(&mut taus, m.min(n))?;
    reduce(with, &mut columns, 0..n, taus, r);
    for k in 0..q.columns {
        q.row(k)[k] = with.number(1.0);
    }
    for j in (0..taus.len().min(q.columns)).rev() {
        let (v, sums) = (columns.row(j), with.zeros(&mut sums, q.columns - j)?);
        for (i, v) in v.iter().enumerate().skip(j) {
            with.subtract_multiple(sums, -v.conj(), &q.row(i)[j..]);
        }
        for (i, &v) in v.iter().enumerate().skip(j) {
            with.subtract_multiple(&mut q.row(i)[j..], taus[j] * v, sums);
        }
    }
    Ok(())
}
