//! The eigenvalues and singular values of large matrices: a reduction to a band, and then the values of that.
//!
//! faer does the reductions, and all of `eig`. It runs on one thread, since its results would otherwise depend on their
//! number, and is given finite matrices of moderate size only. The bands are not left to it: its divide and conquer gives
//! wrong singular vectors for some matrices of low rank, and is slower than LAPACK's.

// Each module imports only from those above it.
mod iteration;
mod secular;

mod merge;

mod divide;
mod reduction;

mod general;

pub(in crate::cpu::linalg::factor) use self::general::eig;
use self::iteration::{Band, Kind};
use self::reduction::Reflections;
use super::Blocked;
use crate::backend::linalg::Form;
use crate::cpu::linalg::factor::entry::{Number, epsilon, largest, rescaling};
use crate::cpu::linalg::factor::fault::{Fault, Faults};
use crate::cpu::linalg::factor::routines::Routines;
use crate::cpu::linalg::factor::view::{MatMut, MatRef};
use crate::error::Result;
use crate::math::{Lane, Single, Vector};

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

/// Writes the values of a band in NumPy's order, divided by `scale`, and the vectors of each side unless those are empty.
fn diagonalize<T: Number, const N: usize>(
    with: Blocked<T>,
    (mut band, sides): (Band, [Reflections<'_, T>; N]),
    scale: T::Part,
    values: &mut [T],
    vectors: [&mut [T]; N],
) -> Result<Faults<T::Part>> {
    let epsilon = epsilon(T::ZERO).0.widen();
    let found = match vectors[0] {
        [] => band.diagonalize(epsilon, &mut |_, _| ()).then(Vec::new),
        _ => divide::diagonalize(&mut band, epsilon, with.threads)?,
    };
    let Some(found) = found else { return failure::<T>(Fault::NoConvergence) };
    let order = sort(&mut band);
    for (value, &k) in values.iter_mut().zip(&order) {
        *value = with.number(band.diagonal[k]).over_real(scale);
    }
    for ((side, vectors), found) in sides.iter().zip(vectors).zip(found.chunks_exact(order.len().pow(2))) {
        side.expand(found, &order, vectors)?;
    }
    Ok(with.no_faults())
}

/// Returns the order of the values: eigenvalues ascend, and singular values, which lose their signs, descend.
fn sort(Band { kind, diagonal, .. }: &mut Band) -> Vec<usize> {
    let (mut order, is_svd) = (Vec::from_iter(0..diagonal.len()), *kind == Kind::Bidiagonal);
    diagonal.iter_mut().filter(|_| is_svd).for_each(|x| *x = x.abs());
    order.sort_by(|&i, &j| {
        diagonal[if is_svd { j } else { i }].total_cmp(&diagonal[if is_svd { i } else { j }])
    });
    order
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
    let faults = diagonalize(with, reduction::tridiagonal(matrix, n)?, scale, values, [basis])?;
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
    let faults = diagonalize(with, reduction::bidiagonal(matrix, [m, n])?, scale, s, [left, vt])?;
    vt.iter_mut().for_each(|x| *x = x.conj());
    with.copy(MatMut::new(u, m, count), MatRef::new(left, count, m).transposed());
    Ok(faults)
}
