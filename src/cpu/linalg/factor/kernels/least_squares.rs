//! The pseudo-inverse, and the least-squares solution of least norm.

use super::{Job, Outcome};
use crate::backend::linalg::{Form, Sizes, Triangular};
use crate::cpu::linalg::factor::entry::{Entry, MaskOf, largest, rescaling};
use crate::cpu::linalg::factor::routines::{Room, Routines};
use crate::cpu::linalg::factor::view::{MatMut, MatRef};
use crate::error::Result;
use crate::math::{Mask, Vector};

/// Writes the pseudo-inverse of `a`, or its product with `b`.
#[cfg_attr(not(unoptimised), inline(always))]
fn by_singular_values<X: Entry, R: Routines<X>>(
    with: R,
    a: MatRef<'_, X>,
    b: Option<MatRef<'_, X>>,
    cutoff: f64,
    result: &mut [X],
) -> Outcome<X> {
    let (m, n, count) = (a.rows, a.columns, a.rows.min(a.columns));
    let mut rooms = [R::Room::EMPTY; 4];
    let [s, u, vt, product] = &mut rooms;
    let (s, u, vt) = (with.zeros(s, count)?, with.zeros(u, m * count)?, with.zeros(vt, count * n)?);
    let faults = with.svd(a, Some(Form::Thin), [s, u, vt])?;
    for k in 0..count {
        let is_kept = (s[0].re() * cutoff).lt(s[k].re());
        for x in &mut vt[k * n..][..n] {
            *x = x.over_real(s[k].re()).select(is_kept, with.number(0.0));
        }
    }
    let mut right = MatRef::new(u, m, count).adjoint();
    if let Some(b) = b {
        let product = with.zeros(product, count * b.columns)?;
        with.multiply(product, right, b)?;
        right = MatRef::new(product, count, b.columns);
    }
    with.multiply(result, MatRef::new(vt, count, n).adjoint(), right)?;
    Ok(faults)
}

#[inline(always)]
pub(super) fn pinv<X: Entry>(with: impl Routines<X>, job: Job<'_, X>, cutoff: f64) -> Outcome<X> {
    by_singular_values(with, job.matrix(), None, cutoff, job.results[0])
}

/// Whether no singular value of an upper triangle is cut off. The Frobenius norms of the triangle and of its inverse
/// bound its condition number from above.
#[cfg_attr(not(unoptimised), inline(always))]
fn has_full_rank<X: Entry, R: Routines<X>>(with: R, r: &[X], n: usize, cutoff: f64) -> Result<MaskOf<X>> {
    let (mut scaled, mut inverse) = (R::Room::EMPTY, R::Room::EMPTY);
    let (scaled, inverse) = (with.zeros(&mut scaled, n * n)?, with.zeros(&mut inverse, n * n)?);
    let scale = rescaling(largest(with.zero(), r));
    for (slot, x) in scaled.iter_mut().zip(r) {
        *slot = x.times(scale);
    }
    for k in 0..n {
        inverse[k * n + k] = with.number(1.0);
    }
    with.solve_triangular(MatRef::new(scaled, n, n), Triangular::Upper, MatMut::new(inverse, n, n))?;
    let bound = (with.dot(scaled, scaled).re() * with.dot(inverse, inverse).re()).sqrt();
    Ok((bound * cutoff).below(0.5))
}

#[cfg_attr(not(unoptimised), inline(always))]
pub(super) fn lstsq<X: Entry, R: Routines<X>>(with: R, job: Job<'_, X>, cutoff: f64) -> Outcome<X> {
    let (Sizes { rows: m, columns: n, width }, mut a, [x, ..]) = (job.sizes, job.matrix(), job.results);
    let mut b = MatRef::new(job.operands[1], m, width);
    let mut rooms = [R::Room::EMPTY; 4];
    let [q, r, reduced, general] = &mut rooms;
    let mut is_solved = with.zero().below(0.0);
    if m >= n {
        let (q, r, reduced) = (with.zeros(q, m * n)?, with.zeros(r, n * n)?, with.zeros(reduced, n * width)?);
        with.qr(a, MatMut::new(q, m, n), r)?;
        with.multiply(reduced, MatRef::new(q, m, n).adjoint(), b)?;
        (a, b) = (MatRef::new(r, n, n), MatRef::new(reduced, n, width));
        x.copy_from_slice(reduced);
        with.solve_triangular(a, Triangular::Upper, MatMut::new(x, n, width))?;
        is_solved = has_full_rank(with, r, n, cutoff)?;
        if is_solved.all() {
            return Ok(with.no_faults());
        }
    }
    let general = with.zeros(general, n * width)?;
    let faults = by_singular_values(with, a, Some(b), cutoff, general)?;
    for (x, &general) in x.iter_mut().zip(&*general) {
        *x = x.select(is_solved, general);
    }
    Ok(faults)
}
