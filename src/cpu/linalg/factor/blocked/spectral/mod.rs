//! The eigenvalues and singular values of large matrices: a reduction to a band, and an iteration on that.
//!
//! faer runs on one thread, since its results would otherwise depend on their number. It is given finite matrices of
//! moderate size only.

// Each module imports only from those above it.
mod iteration;

mod basis;
mod reduction;

mod general;

use self::basis::Basis;
pub(in crate::cpu::linalg::factor) use self::general::eig;
use self::iteration::{Band, Kind};
use super::Blocked;
use crate::backend::linalg::Form;
use crate::cpu::linalg::factor::entry::{Number, epsilon, largest, rescaling};
use crate::cpu::linalg::factor::fault::{Fault, Faults};
use crate::cpu::linalg::factor::routines::Routines;
use crate::cpu::linalg::factor::view::{MatMut, MatRef};
use crate::error::Result;
use crate::math::{Lane, Single, Vector};
use crate::storage::parts_mut;

fn failure<T: Number>(fault: Fault) -> Result<Faults<Single<T::Float>>> {
    Ok(Faults::none(T::ZERO).unless(false, fault))
}

/// Brings the largest element near 1 by a power of two, which it returns unless an element is not finite.
fn normalize<T: Number>(x: &mut [T]) -> Option<T::Part> {
    let size = largest(T::ZERO, x);
    let scale = rescaling(size);
    x.iter_mut().for_each(|x| *x = x.times(scale));
    size.le(size).then_some(scale)
}

/// Writes the values of a band in NumPy's order, divided by `scale`, and turns the vectors on each side into theirs.
fn diagonalize<T: Number>(
    with: Blocked<T>,
    mut band: Band,
    scale: T::Part,
    values: &mut [T],
    [left, right]: [&mut [T]; 2],
) -> Result<Faults<T::Part>> {
    let (n, [mut first, mut second]) = (values.len(), [Vec::new(), Vec::new()]);
    let mut of_left = Basis::<T::Float>::new(parts_mut(left), n, &mut first, with.threads)?;
    let mut of_right = Basis::<T::Float>::new(parts_mut(right), n, &mut second, with.threads)?;
    let has_converged = band.diagonalize(epsilon(T::ZERO).0.widen(), &mut |first, [left, right]| {
        of_left.rotate(first, left);
        of_right.rotate(first, right);
    });
    if !has_converged {
        return failure::<T>(Fault::NoConvergence);
    }
    let (found, is_svd, mut order) = (&band.diagonal, band.kind == Kind::Bidiagonal, Vec::from_iter(0..n));
    sort_by(&mut order, &|k| if is_svd { -found[k].abs() } else { found[k] });
    of_left.finish(&order, parts_mut(left));
    of_right.finish(&order, parts_mut(right));
    for (place, (value, k)) in values.iter_mut().zip(order).enumerate() {
        *value = with.number(if is_svd { found[k].abs() } else { found[k] }).over_real(scale);
        if found[k] < 0.0 && !right.is_empty() {
            right[place * n..][..n].iter_mut().for_each(|x| *x = -*x);
        }
    }
    Ok(with.no_faults())
}

/// Not generic, so that the sort is compiled once.
fn sort_by(order: &mut [usize], key: &dyn Fn(usize) -> f64) {
    order.sort_by(|&i, &j| key(i).total_cmp(&key(j)));
}

pub(super) fn eigh<T: Number>(
    with: Blocked<T>,
    a: &[T],
    values: &mut [T],
    vectors: &mut [T],
) -> Result<Faults<T::Part>> {
    let (n, [mut matrix, mut basis]) = (values.len(), [Vec::new(), Vec::new()]);
    // Each row of these is a column.
    let (matrix, basis) = (with.zeros(&mut matrix, n * n)?, with.zeros(&mut basis, vectors.len())?);
    with.copy(MatMut::new(matrix, n, n), MatRef::new(a, n, n).transposed());
    for (i, column) in matrix.chunks_exact_mut(n).enumerate() {
        column[..i].fill(T::default());
        column[i] = T::real(column[i].re());
    }
    let Some(scale) = normalize(matrix) else { return failure::<T>(Fault::NotFinite) };
    let band = reduction::tridiagonal(matrix, n, basis)?;
    let faults = diagonalize(with, band, scale, values, [basis, &mut []])?;
    let count = basis.len() / n;
    with.copy(MatMut::new(vectors, n, count), MatRef::new(basis, count, n).transposed());
    Ok(faults)
}

pub(super) fn svd<T: Number>(
    with: Blocked<T>,
    a: MatRef<'_, T>,
    form: Option<Form>,
    [s, u, vt]: [&mut [T]; 3],
) -> Result<Faults<T::Part>> {
    let (m, n) = (a.rows, a.columns);
    let mut rooms = [const { Vec::new() }; 3];
    let [first, second, third] = &mut rooms;
    if m < n {
        let (left, right) = (with.zeros(first, vt.len())?, with.zeros(second, u.len())?);
        let faults = svd(with, a.adjoint(), form, [s, left, right])?;
        if let Some(form) = form {
            with.copy(MatMut::new(u, m, m), MatRef::new(right, m, m).adjoint());
            with.copy(
                MatMut::new(vt, form.vectors(n, m), n),
                MatRef::new(left, n, form.vectors(n, m)).adjoint(),
            );
        }
        return Ok(faults);
    }
    let count = form.map_or(0, |form| form.vectors(m, n));
    if n > 0 && 2 * m < 3 * n {
        return nearly_square_svd(with, a, count, [s, u, vt]);
    }
    // A tall matrix is reduced to a triangle first.
    let (mut q, r) = (MatMut::new(with.zeros(first, m * count)?, m, count), with.zeros(second, n * n)?);
    with.qr(a, q.reborrow(), r)?;
    let left = with.zeros(third, vt.len())?;
    let faults = with.svd(MatRef::new(r, n, n), form, [s, left, vt])?;
    if form.is_some() {
        let mut u = MatMut::new(u, m, count);
        let (leading, left) = (q.view().part(0..m, 0..n), MatRef::new(left, n, n));
        with.update(u.part(0..m, 0..n), super::product::Update::Replace, leading, left)?;
        with.copy(u.part(0..m, n..count), q.view().part(0..m, n..count));
    }
    Ok(faults)
}

/// `u` has `count` columns.
fn nearly_square_svd<T: Number>(
    with: Blocked<T>,
    a: MatRef<'_, T>,
    count: usize,
    [s, u, vt]: [&mut [T]; 3],
) -> Result<Faults<T::Part>> {
    let (m, n, [mut matrix, mut left]) = (a.rows, a.columns, [Vec::new(), Vec::new()]);
    // Each row of these, and for now of `vt`, is a column.
    let (matrix, left) = (with.zeros(&mut matrix, n * m)?, with.zeros(&mut left, u.len())?);
    with.copy(MatMut::new(matrix, n, m), a.transposed());
    let Some(scale) = normalize(matrix) else { return failure::<T>(Fault::NotFinite) };
    let band = reduction::bidiagonal(matrix, [m, n], [left, vt])?;
    let faults = diagonalize(with, band, scale, s, [&mut left[..count.min(n) * m], vt])?;
    vt.iter_mut().for_each(|x| *x = x.conj());
    with.copy(MatMut::new(u, m, count), MatRef::new(left, count, m).transposed());
    Ok(faults)
}
