//! Eigenvalues and singular values by Jacobi's rotations, whose order does not depend on the matrix.

use super::rows::swap_rows;
use super::{Unblocked, householder};
use crate::backend::linalg::Form;
use crate::cpu::linalg::factor::entry::{
    Entry, MaskOf, any, epsilon, is_index, largest, least_square, polar, rescaling,
};
use crate::cpu::linalg::factor::fault::{Fault, Faults};
use crate::cpu::linalg::factor::routines::{MOST, Routines};
use crate::cpu::linalg::factor::view::{MatMut, MatRef};
use crate::error::Result;
use crate::math::{Mask, Vector};
use crate::storage::Stack;

/// Convergence is quadratic, and takes about 4 to 8 sweeps.
const MOST_SWEEPS: usize = 60;

/// The rotation that makes the Hermitian matrix `[[first, off], [conj(off), second]]` diagonal.
#[derive(Clone, Copy)]
struct Rotation<X: Entry> {
    cos: X::Part,
    sin: X,
    /// What `first` loses and `second` gains.
    shift: X::Part,
    /// The lanes in which `off` is not negligible. In the others the rotation is the identity.
    active: MaskOf<X>,
}

impl<X: Entry> Rotation<X> {
    /// Gives `None` if `off` is at most `tolerance` times the geometric mean of the diagonal in each lane of `among`.
    #[cfg_attr(not(unoptimised), inline(always))]
    fn new([first, second]: [X::Part; 2], off: X, tolerance: X::Part, among: MaskOf<X>) -> Option<Self> {
        let half_gap = (second - first) * 0.5;
        let scale = rescaling(half_gap.abs().at_least(off.size()));
        let (gap, scaled) = (half_gap * scale, off.times(scale));
        let negligible = (first * scale * tolerance) * (second * scale * tolerance);
        let active = among & negligible.abs().at_least(least_square(scale)).lt(scaled.squared());
        if !any(active) {
            return None;
        }
        let radius = (gap * gap + scaled.squared()).sqrt();
        let (sum, one) = (gap.abs() + radius, scale.constant(1.0));
        let tan = scaled.over_real(sum.times_sign(gap)).select(active, X::real(one * 0.0));
        let cos = (sum / (radius + radius)).sqrt().when(active, one);
        Some(Self { cos, sin: tan.times(cos), shift: (tan.conj() * off).re(), active })
    }

    /// Multiplies the matrix whose columns are the rows of `x` by the rotation.
    #[cfg_attr(not(unoptimised), inline(always))]
    fn apply(self, x: &mut MatMut<'_, X>, [p, q]: [usize; 2]) {
        let (first, second) = x.row_and(p, q);
        for k in 0..first.len() {
            let (a, b) = (first[k], second[k]);
            (first[k], second[k]) =
                (a.times(self.cos) - self.sin.conj() * b, self.sin * a + b.times(self.cos));
        }
    }
}

/// The pairs of a sweep, by their sum. Neighbours then share no index, so the processor overlaps their rotations.
#[inline(always)]
fn pairs(n: usize) -> &'static [[u8; 2]] {
    static SWEEPS: [[[u8; 2]; 120]; 17] = {
        let (mut sweeps, mut n) = ([[[0; 2]; 120]; 17], 2);
        while n <= 16 {
            let (mut count, mut cell) = (0, 0);
            while cell < 2 * n * n {
                let (sum, p) = (cell / n, cell % n);
                if 2 * p < sum && sum - p < n {
                    sweeps[n][count] = [p as u8, (sum - p) as u8];
                    count += 1;
                }
                cell += 1;
            }
            n += 1;
        }
        sweeps
    };
    &SWEEPS[n][..n * n.saturating_sub(1) / 2]
}

/// Scales `x` by a power of two, which it returns, so that the squares of its large elements stay in range, and so
/// do those of as many small ones as can.
#[cfg_attr(not(unoptimised), inline(always))]
fn normalize<X: Entry>(with: Unblocked<X>, x: &mut [X]) -> (X::Part, Faults<X::Part>) {
    let size = largest(with.zero(), x);
    let scale = rescaling(size * size.either(2f64.powi(-56), 2f64.powi(-500)));
    for x in x {
        *x = x.times(scale);
    }
    (scale, with.no_faults().unless(size.le(size), Fault::NotFinite))
}

#[cfg_attr(not(unoptimised), inline(always))]
fn identity<X: Entry>(
    with: Unblocked<X>,
    room: &mut Stack<X, MOST>,
    n: usize,
    width: usize,
) -> MatMut<'_, X> {
    let mut x = MatMut::new(room.filled(n * width, with.number(0.0)), n, width);
    for k in 0..width {
        x.row(k)[k] = with.number(1.0);
    }
    x
}

/// Puts `keys` in ascending order, and the rows of `along` with them.
#[cfg_attr(not(unoptimised), inline(always))]
fn sort<X: Entry, const N: usize>(keys: &mut [X], mut along: [&mut MatMut<'_, X>; N]) {
    let n = keys.len();
    for k in 0..n.saturating_sub(1) {
        let (mut least, mut place) = (keys[k].re(), keys[k].re().constant(k as f64));
        for (i, key) in keys.iter().enumerate().skip(k + 1) {
            let is_less = key.re().lt(least);
            (least, place) = (key.re().when(is_less, least), least.constant(i as f64).when(is_less, place));
        }
        for i in k + 1..n {
            let swapped = is_index(place, i);
            if any(swapped) {
                swap_rows(MatMut::new(keys, n, 1), [k, i], swapped);
                for x in &mut along {
                    swap_rows(x.reborrow(), [k, i], swapped);
                }
            }
        }
    }
}

#[cfg_attr(not(unoptimised), inline(always))]
pub(super) fn eigh<X: Entry>(
    with: Unblocked<X>,
    a: &[X],
    values: &mut [X],
    vectors: &mut [X],
) -> Result<Faults<X::Part>> {
    let (n, zero) = (values.len(), with.zero());
    let (mut matrix_room, mut basis_room) = (Stack::<X, MOST>::new(), Stack::new());
    // Each row of these is a column.
    let matrix = with.zeros(&mut matrix_room, n * n)?;
    let mut basis = identity(with, &mut basis_room, n, if vectors.is_empty() { 0 } else { n });
    for i in 0..n {
        for j in 0..i {
            (matrix[i * n + j], matrix[j * n + i]) = (a[i * n + j].conj(), a[i * n + j]);
        }
        matrix[i * n + i] = X::real(a[i * n + i].re());
    }
    let (scale, faults) = normalize(with, matrix);
    let mut settled = zero.le(zero);
    for _ in 0..MOST_SWEEPS {
        settled = zero.le(zero);
        for &[p, q] in pairs(n) {
            let (p, q) = (usize::from(p), usize::from(q));
            let (diagonal, off) = ([matrix[p * n + p].re(), matrix[q * n + q].re()], matrix[q * n + p]);
            let Some(rotation) = Rotation::new(diagonal, off, epsilon(zero), faults.are_absent()) else {
                continue;
            };
            settled = settled & !rotation.active;
            rotation.apply(&mut MatMut::new(matrix, n, n), [p, q]);
            rotation.apply(&mut basis, [p, q]);
            for k in 0..n {
                (matrix[k * n + p], matrix[k * n + q]) = (matrix[p * n + k].conj(), matrix[q * n + k].conj());
            }
            let off = X::real(zero).select(rotation.active, off);
            (matrix[q * n + p], matrix[p * n + q]) = (off, off.conj());
            matrix[p * n + p] = X::real(diagonal[0] - rotation.shift);
            matrix[q * n + q] = X::real(diagonal[1] + rotation.shift);
        }
        if settled.all() {
            break;
        }
    }
    for (k, value) in values.iter_mut().enumerate() {
        *value = matrix[k * n + k].over_real(scale);
    }
    sort(values, [&mut basis]);
    with.copy(MatMut::new(vectors, basis.columns, n), basis.view().transposed());
    Ok(faults.unless(settled, Fault::NoConvergence))
}

/// Rotates the vectors along the longer side until they are orthogonal. Their lengths are then the singular values.
#[cfg_attr(not(unoptimised), inline(always))]
pub(super) fn svd<X: Entry>(
    with: Unblocked<X>,
    a: MatRef<'_, X>,
    form: Option<Form>,
    [s, u, vt]: [&mut [X]; 3],
) -> Result<Faults<X::Part>> {
    let is_tall = a.rows >= a.columns;
    let (tall, zero) = (if is_tall { a } else { a.adjoint() }, with.zero());
    let (m, n, s) = (tall.rows, tall.columns, &mut s[..tall.columns]);
    let (mut columns_room, mut basis_room) = (Stack::<X, MOST>::new(), Stack::new());
    // Each row of these is a column.
    let mut columns = MatMut::new(with.zeros(&mut columns_room, n * m)?, n, m);
    let mut basis = identity(with, &mut basis_room, n, if form.is_some() { n } else { 0 });
    with.copy(columns.reborrow(), tall.transposed());
    let (scale, faults) = normalize(with, columns.values);
    let (tolerance, mut settled) = (epsilon(zero) * zero.constant(m as f64).sqrt(), zero.le(zero));
    for _ in 0..MOST_SWEEPS {
        settled = zero.le(zero);
        for &[p, q] in pairs(n) {
            let (p, q) = (usize::from(p), usize::from(q));
            let (first, second) = columns.row_and(p, q);
            let squares = [with.dot(first, first).re(), with.dot(second, second).re()];
            let measurable = least_square(zero).le(squares[0]) & least_square(zero).le(squares[1]);
            let among = measurable & faults.are_absent();
            let Some(rotation) = Rotation::new(squares, with.dot(first, second), tolerance, among) else {
                continue;
            };
            settled = settled & !rotation.active;
            rotation.apply(&mut columns, [p, q]);
            rotation.apply(&mut basis, [p, q]);
        }
        if settled.all() {
            break;
        }
    }
    for (k, value) in s.iter_mut().enumerate() {
        let column = columns.row(k);
        *value = -with.dot(column, column);
    }
    sort(s, [&mut columns, &mut basis]);
    for value in &mut *s {
        *value = X::real(value.re().abs().sqrt() / scale);
    }
    if let Some(form) = form {
        // Reflections give orthonormal vectors also for columns of zeros, and for those of the full form.
        let count = form.vectors(m, n);
        let (mut left_room, mut r_room) = (Stack::<X, MOST>::new(), Stack::<X, MOST>::new());
        let mut left = MatMut::new(with.zeros(&mut left_room, m * count)?, m, count);
        let r = with.zeros(&mut r_room, n * n)?;
        householder::qr(with, columns, left.reborrow(), r)?;
        for k in 0..n {
            let (sign, _) = polar(r[k * n + k]);
            for i in 0..m {
                left.row(i)[k] = left.row(i)[k] * sign;
            }
        }
        let (left, right) = (left.view(), basis.view().transposed());
        let (left, right) = if is_tall { (left, right) } else { (right, left) };
        with.copy(MatMut::new(u, left.rows, left.columns), left);
        with.copy(MatMut::new(vt, right.columns, right.rows), right.adjoint());
    }
    Ok(faults.unless(settled, Fault::NoConvergence))
}
