//! Square linear systems.

use super::{Job, Outcome};
use crate::backend::linalg::{Sizes, Triangular};
use crate::cpu::linalg::factor::entry::Entry;
use crate::cpu::linalg::factor::fault::{Fault, Faults};
use crate::cpu::linalg::factor::routines::{Room, Routines};
use crate::cpu::linalg::factor::unblocked::permute_rows;
use crate::cpu::linalg::factor::view::{MatMut, MatRef};

/// A triangle with a zero on its diagonal is singular.
#[cfg_attr(not(unoptimised), inline(always))]
fn check_diagonal<X: Entry>(with: impl Routines<X>, a: MatRef<'_, X>) -> Faults<X::Part> {
    let mut is_regular = with.no_faults().are_absent();
    for k in 0..a.rows {
        is_regular = is_regular & !a.at(k, k).is_zero();
    }
    with.no_faults().unless(is_regular, Fault::Singular)
}

#[cfg_attr(not(unoptimised), inline(always))]
pub(super) fn lu<X: Entry>(with: impl Routines<X>, job: Job<'_, X>) -> Outcome<X> {
    let (n, [factors, order, _]) = (job.sizes.rows, job.results);
    with.lu(job.operands[0], n, factors, order)?;
    Ok(check_diagonal(with, MatRef::new(factors, n, n)))
}

#[cfg_attr(not(unoptimised), inline(always))]
pub(super) fn solve_lu<X: Entry>(with: impl Routines<X>, job: Job<'_, X>) -> Outcome<X> {
    let (factors, [_, b, order], [x, ..]) = (job.matrix(), job.operands, job.results);
    let Sizes { rows: n, width, .. } = job.sizes;
    permute_rows(MatMut::new(x, n, width), order, b);
    with.solve_triangular(factors, Triangular::UnitLower, MatMut::new(x, n, width))?;
    with.solve_triangular(factors, Triangular::Upper, MatMut::new(x, n, width))?;
    Ok(check_diagonal(with, factors))
}

#[cfg_attr(not(unoptimised), inline(always))]
pub(super) fn solve<X: Entry, R: Routines<X>>(with: R, job: Job<'_, X>) -> Outcome<X> {
    let (n, [a, b, _]) = (job.sizes.rows, job.operands);
    let (mut factors, mut order) = (R::Room::EMPTY, R::Room::EMPTY);
    let (factors, order) = (with.zeros(&mut factors, n * n)?, with.zeros(&mut order, n)?);
    with.lu(a, n, factors, order)?;
    let [x, second, third] = job.results;
    solve_lu(with, Job { sizes: job.sizes, operands: [factors, b, order], results: [x, second, third] })
}

#[cfg_attr(not(unoptimised), inline(always))]
pub(super) fn inv<X: Entry, R: Routines<X>>(with: R, job: Job<'_, X>) -> Outcome<X> {
    let n = job.sizes.rows;
    let (mut factors, mut order) = (R::Room::EMPTY, R::Room::EMPTY);
    let (factors, order) = (with.zeros(&mut factors, n * n)?, with.zeros(&mut order, n)?);
    with.lu(job.operands[0], n, factors, order)?;
    with.invert_lu(factors, order, job.results[0])?;
    Ok(check_diagonal(with, MatRef::new(factors, n, n)))
}

#[cfg_attr(not(unoptimised), inline(always))]
pub(super) fn solve_triangular<X: Entry>(
    with: impl Routines<X>,
    job: Job<'_, X>,
    part: Triangular,
) -> Outcome<X> {
    let (a, [x, ..]) = (job.matrix(), job.results);
    x.copy_from_slice(job.operands[1]);
    with.solve_triangular(a, part, MatMut::new(x, a.rows, job.sizes.width))?;
    Ok(if part.is_unit() { with.no_faults() } else { check_diagonal(with, a) })
}

#[cfg_attr(not(unoptimised), inline(always))]
pub(super) fn solve_cholesky<X: Entry>(with: impl Routines<X>, job: Job<'_, X>) -> Outcome<X> {
    let (lower, [x, ..]) = (job.matrix(), job.results);
    x.copy_from_slice(job.operands[1]);
    with.solve_triangular(lower, Triangular::Lower, MatMut::new(x, lower.rows, job.sizes.width))?;
    with.solve_triangular(lower.adjoint(), Triangular::Upper, MatMut::new(x, lower.rows, job.sizes.width))?;
    Ok(check_diagonal(with, lower))
}
