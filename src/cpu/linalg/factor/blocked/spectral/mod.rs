//! The eigenvalues and singular values of large matrices, from faer.
//!
//! It runs on one thread, since its results would otherwise depend on their number. It is given finite matrices of
//! moderate size only.

mod general;

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::linalg::evd::{self, ComputeEigenvectors, SelfAdjointEvdParams};
use faer::linalg::svd::{self, ComputeSvdVectors, SvdParams};
use faer::{Auto, Par};

pub(in crate::cpu::linalg::factor) use self::general::eig;
use super::Blocked;
use crate::backend::linalg::Form;
use crate::cpu::linalg::factor::entry::{Number, epsilon, largest, rescaling};
use crate::cpu::linalg::factor::fault::{Fault, Faults};
use crate::cpu::linalg::factor::routines::Routines;
use crate::cpu::linalg::factor::view::{MatMut, MatRef};
use crate::error::{Result, error};
use crate::math::{Single, Vector};

/// The sizes from which faer divides and conquers, in the order in which they are tried. Its default is the faster, but
/// now and then gives wrong vectors for a matrix of low rank, so the result is probed. With the other it only iterates.
const RECURSION_THRESHOLDS: [usize; 2] = [128, usize::MAX];

fn workspace(layout: StackReq) -> Result<MemBuffer> {
    MemBuffer::try_new(layout).map_err(|_| error!(Memory, "not enough memory for the workspace"))
}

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

/// A vector with no pattern that a matrix is likely to share, from the multiples of the golden ratio.
fn irregular(k: usize) -> f64 {
    (((k + 1) * (k + 3)) as f64 * 0.618_033_988_749_895).fract() - 0.5
}

/// Whether `u * s * adjoint(v)` is `a`, and `u` and `v` are unitary, as far as their products with one vector show.
fn is_decomposition<T: Number>(
    with: Blocked<T>,
    a: MatRef<'_, T>,
    [u, v]: [MatRef<'_, T>; 2],
    s: &[T],
) -> Result<bool> {
    let times = |matrix: MatRef<'_, T>, x: &[T]| {
        let mut y = vec![T::default(); matrix.rows];
        with.multiply(&mut y, matrix, MatRef::new(x, x.len(), 1)).map(|()| y)
    };
    let x: Vec<T> = (0..s.len()).map(|k| with.number(irregular(k))).collect();
    let tolerance = epsilon(T::ZERO) * (16.0 * (s.len() as f64).sqrt()) * with.dot(&x, &x).re().sqrt();
    let is_near = |mut got: Vec<T>, wanted: &[T], scale: T::Part| {
        with.subtract_multiple(&mut got, with.number(1.0), wanted);
        with.dot(&got, &got).re().sqrt().le(tolerance * scale)
    };
    let (ux, vx, one) = (times(u, &x)?, times(v, &x)?, T::ZERO.constant(1.0));
    let sx: Vec<T> = s.iter().zip(&x).map(|(&s, &x)| s * x).collect();
    Ok(is_near(times(a, &vx)?, &times(u, &sx)?, largest(T::ZERO, s))
        && is_near(times(u.adjoint(), &ux)?, &x, one)
        && is_near(times(v.adjoint(), &vx)?, &x, one))
}

fn columns_of<T: Number>(x: &mut [T], rows: usize) -> Option<faer::MatMut<'_, T>> {
    let columns = x.len() / rows;
    (columns > 0).then(|| faer::MatMut::from_column_major_slice_mut(x, rows, columns))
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
    for (i, (column, row)) in matrix.chunks_exact_mut(n).zip(a.chunks_exact(n)).enumerate() {
        column[..i].iter_mut().zip(row).for_each(|(slot, x)| *slot = x.conj());
        column[i] = T::real(row[i].re());
    }
    let Some(scale) = normalize(matrix) else { return failure::<T>(Fault::NotFinite) };
    let wanted = if vectors.is_empty() { ComputeEigenvectors::No } else { ComputeEigenvectors::Yes };
    for recursion_threshold in RECURSION_THRESHOLDS {
        let params = SelfAdjointEvdParams { recursion_threshold, ..Auto::<T>::auto() }.into();
        let mut memory = workspace(evd::self_adjoint_evd_scratch::<T>(n, wanted, Par::Seq, params))?;
        let (input, mut found) = (faer::MatRef::from_column_major_slice(matrix, n, n), Diag::zeros(n));
        let stack = MemStack::new(&mut memory);
        let outcome =
            evd::self_adjoint_evd(input, found.as_mut(), columns_of(basis, n), Par::Seq, stack, params);
        values.iter_mut().zip(found.column_vector().iter()).for_each(|(slot, &x)| *slot = x);
        let (matrix, basis) =
            (MatRef::new(matrix, n, n).transposed(), MatRef::new(basis, basis.len() / n, n).transposed());
        let is_proven = vectors.is_empty() || n < recursion_threshold;
        if outcome.is_ok() && (is_proven || is_decomposition(with, matrix, [basis; 2], values)?) {
            values.iter_mut().for_each(|x| *x = x.over_real(scale));
            with.copy(MatMut::new(vectors, n, basis.columns), basis);
            return Ok(with.no_faults());
        }
    }
    failure::<T>(Fault::NoConvergence)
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
    let wanted = match count {
        0 => ComputeSvdVectors::No,
        _ if count == n => ComputeSvdVectors::Thin,
        _ => ComputeSvdVectors::Full,
    };
    // Values alone cannot be probed.
    for &recursion_threshold in &RECURSION_THRESHOLDS[usize::from(count == 0)..] {
        let params = SvdParams { recursion_threshold, ..Auto::<T>::auto() }.into();
        let mut memory = workspace(svd::svd_scratch::<T>(m, n, wanted, wanted, Par::Seq, params))?;
        let (input, mut found) = (faer::MatRef::from_column_major_slice(matrix, m, n), Diag::zeros(n));
        let (stack, vectors) = (MemStack::new(&mut memory), (columns_of(left, m), columns_of(vt, n)));
        let outcome = svd::svd(input, found.as_mut(), vectors.0, vectors.1, Par::Seq, stack, params);
        s.iter_mut().zip(found.column_vector().iter()).for_each(|(slot, &x)| *slot = x);
        let is_right = outcome.is_ok()
            && (n < recursion_threshold || {
                let vectors = [MatRef::new(left, n, m).transposed(), MatRef::new(vt, n, n).transposed()];
                is_decomposition(with, MatRef::new(matrix, n, m).transposed(), vectors, s)?
            });
        if is_right {
            s.iter_mut().for_each(|x| *x = x.over_real(scale));
            vt.iter_mut().for_each(|x| *x = x.conj());
            with.copy(MatMut::new(u, m, count), MatRef::new(left, count, m).transposed());
            return Ok(with.no_faults());
        }
    }
    failure::<T>(Fault::NoConvergence)
}
