//! The eigenvalues and eigenvectors of any square matrix, in double precision. Up to 4 rows nothing is allocated.

use std::mem::MaybeUninit;

use faer::diag::DiagMut;
use faer::dyn_stack::{MemStack, StackReq};
use faer::linalg::evd::{self, ComputeEigenvectors};
use faer::{MatRef as Input, Par};
use smallvec::{SmallVec, smallvec};

use super::normalize;
use super::reduction::{columns_of, workspace};
use crate::cpu::linalg::factor::blocked::Blocked;
use crate::cpu::linalg::factor::entry::{Entry, largest, polar, rescaling};
use crate::cpu::linalg::factor::fault::Fault;
use crate::cpu::linalg::factor::routines::{MOST, Routines};
use crate::cpu::linalg::factor::view::{MatMut, MatRef};
use crate::error::Result;
use crate::math::Single;

type Complex = num_complex::Complex<f64>;
type List<T> = SmallVec<[T; MOST]>;

/// In a larger matrix, finding inexact vectors again could take far longer than all the rest.
const MOST_CHECKED: usize = 64;

const ZERO: Single<f64> = Single(0.0);

/// `vectors` is empty if they are not wanted. As in LAPACK, each has length 1 and its largest element is real.
pub(in crate::cpu::linalg::factor) fn eig(
    a: &[Complex],
    values: &mut [Complex],
    vectors: &mut [Complex],
) -> Result<Option<Fault>> {
    let (n, mut matrix) = (values.len(), List::from_slice(a));
    if n == 0 {
        return Ok(None);
    }
    if largest(ZERO, a).0.is_nan() {
        return Ok(Some(Fault::NotFinite));
    }
    let scales = balance(&mut matrix, n);
    let scale = normalize(&mut matrix).unwrap_or(Single(1.0));
    // Each row of this is a vector.
    let mut basis: List<Complex> = smallvec![Complex::ZERO; vectors.len()];
    let is_real = a.iter().all(|x| x.im == 0.0);
    if !(if is_real { real_eig } else { complex_eig })(&matrix, values, &mut basis)? {
        return Ok(Some(Fault::NoConvergence));
    }
    replace_lost_vectors(&matrix, values, &mut basis)?;
    values.iter_mut().for_each(|x| *x = x.over_real(scale));
    for (j, vector) in basis.chunks_exact_mut(n).enumerate() {
        normalize(vector);
        vector.iter_mut().zip(&scales).for_each(|(x, scale)| *x *= scale);
        normalize(vector);
        let length = vector.iter().map(Complex::norm_sqr).sum::<f64>().sqrt();
        let top = (0..n).rev().max_by_key(|&i| vector[i].norm_sqr().to_bits()).unwrap_or(0);
        let turn = if vector[top].im == 0.0 { Complex::ONE } else { polar(vector[top]).0.conj() };
        (0..n).for_each(|i| vectors[i * n + j] = vector[i] * turn / length);
        vectors[top * n + j].im = 0.0;
    }
    Ok(None)
}

/// Scales each column by a power of two and its row by the reciprocal, until the two are about equally long (Parlett and
/// Reinsch). That keeps the eigenvalues, and may shrink the matrix and so their errors. Returns the columns' factors.
fn balance(a: &mut [Complex], n: usize) -> List<f64> {
    let mut scales: List<f64> = smallvec![1.0; n];
    for _ in 0..64 {
        let mut changed = false;
        for k in 0..n {
            let column: f64 = (0..n).map(|i| a[i * n + k].l1_norm()).sum();
            let row: f64 = a[k * n..][..n].iter().map(Complex::l1_norm).sum();
            let factor = rescaling(Single(column.sqrt() / row.sqrt() * 8f64.sqrt())).0;
            let is_in_range = column > 0.0 && row > 0.0 && (1e-300..1e300).contains(&(scales[k] * factor));
            if is_in_range && column * factor + row / factor < 0.95 * (column + row) {
                for i in (0..n).filter(|&i| i != k) {
                    a[i * n + k] *= factor;
                    a[k * n + i] /= factor;
                }
                (scales[k], changed) = (scales[k] * factor, true);
            }
        }
        if !changed {
            break;
        }
    }
    scales
}

fn with_stack<R>(layout: StackReq, work: impl FnOnce(&mut MemStack) -> R) -> Result<R> {
    let mut near = [MaybeUninit::uninit(); 32 << 10];
    Ok(if layout.unaligned_bytes_required() <= near.len() {
        work(MemStack::new(&mut near))
    } else {
        work(MemStack::new(&mut workspace(layout)?))
    })
}

fn layout<T: faer::traits::ComplexField>(n: usize, basis: &[T]) -> StackReq {
    let wanted = if basis.is_empty() { ComputeEigenvectors::No } else { ComputeEigenvectors::Yes };
    evd::evd_scratch::<T>(n, ComputeEigenvectors::No, wanted, Par::Seq, Default::default())
}

/// Returns whether the iteration converged.
fn complex_eig(a: &[Complex], values: &mut [Complex], basis: &mut [Complex]) -> Result<bool> {
    let n = values.len();
    with_stack(layout(n, basis), |stack| {
        let (a, values) = (Input::from_row_major_slice(a, n, n), DiagMut::from_slice_mut(values));
        evd::evd_cplx(a, values, None, columns_of(basis, n), Par::Seq, stack, Default::default()).is_ok()
    })
}

/// As [`complex_eig`]. The results are real, or come in exactly conjugate pairs.
fn real_eig(a: &[Complex], values: &mut [Complex], basis: &mut [Complex]) -> Result<bool> {
    let (n, a): (_, List<f64>) = (values.len(), a.iter().map(|x| x.re).collect());
    let [mut re, mut im, mut parts]: [List<f64>; 3] = [n, n, basis.len()].map(|len| smallvec![0.0; len]);
    let converged = with_stack(layout(n, &parts), |stack| {
        let (a, [re, im]) =
            (Input::from_row_major_slice(&a, n, n), [&mut re[..], &mut im].map(DiagMut::from_slice_mut));
        evd::evd_real(a, re, im, None, columns_of(&mut parts, n), Par::Seq, stack, Default::default()).is_ok()
    })?;
    (0..n).for_each(|j| values[j] = Complex::new(re[j], im[j]));
    basis.iter_mut().zip(&parts).for_each(|(slot, &x)| *slot = x.into());
    // The two rows of a pair hold the real and the imaginary part of its first vector.
    let mut j = 0;
    while j + 1 < basis.len() / n {
        if im[j] != 0.0 {
            for k in j * n..(j + 1) * n {
                basis[k].im = parts[k + n];
                basis[k + n] = basis[k].conj();
            }
            j += 1;
        }
        j += 1;
    }
    Ok(converged)
}

/// A vector with no pattern that a matrix is likely to share, from the multiples of the golden ratio.
fn irregular(k: usize) -> f64 {
    (((k + 1) * (k + 3)) as f64 * 0.618_033_988_749_895).fract() - 0.5
}

/// Whether `vector` belongs to `value` within rounding. The largest element of `a` is from 2 to 4.
fn is_eigenvector(a: &[Complex], value: Complex, vector: &[Complex]) -> bool {
    let allowed = 16.0 * f64::EPSILON * vector.len() as f64 * largest(ZERO, vector).0;
    a.chunks_exact(vector.len()).zip(vector).all(|(row, own)| {
        (row.iter().zip(vector).map(|(a, x)| a * x).sum::<Complex>() - value * own).l1_norm() <= allowed
    })
}

/// faer's back-substitution overflows or loses digits where an eigenvalue is repeated. Those vectors are found again by one
/// step of inverse iteration, each from another start, so that they are independent if the matrix allows it.
fn replace_lost_vectors(a: &[Complex], values: &[Complex], basis: &mut [Complex]) -> Result<()> {
    let (n, with) = (values.len(), Blocked::<Complex>::new(usize::MAX));
    let (tiny, mut shift) = (4.0 * f64::EPSILON, None::<Complex>);
    let [mut shifted, mut factors, mut order] = [const { Vec::new() }; 3];
    for (j, vector) in basis.chunks_exact_mut(n).enumerate() {
        let is_repeated = || values.iter().filter(|&other| (other - values[j]).l1_norm() < 1e-6).count() > 1;
        if largest(ZERO, vector).0 > 0.0
            && (n > MOST_CHECKED || !is_repeated() || is_eigenvector(a, values[j], vector))
        {
            continue;
        }
        if shift.is_none_or(|shift| (shift - values[j]).norm() > tiny) {
            let shifted = with.zeros(&mut shifted, n * n)?;
            with.copy(MatMut::new(shifted, n, n), MatRef::new(a, n, n));
            (0..n).for_each(|k| shifted[k * n + k] -= values[j]);
            with.lu(shifted, n, with.zeros(&mut factors, n * n)?, with.zeros(&mut order, n)?)?;
            shift = Some(values[j]);
        }
        (0..n).for_each(|i| vector[i] = irregular(j * n + i).into());
        for (i, row) in factors.chunks_exact(n).enumerate().rev() {
            let known: Complex = row[i + 1..].iter().zip(&vector[i + 1..]).map(|(u, x)| u * x).sum();
            vector[i] = (vector[i] - known).over(if row[i].norm() < tiny { tiny.into() } else { row[i] });
            if vector[i].norm() > 1e100 {
                normalize(vector);
            }
        }
    }
    Ok(())
}
