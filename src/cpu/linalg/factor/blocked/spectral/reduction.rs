//! faer's reductions to a band, by reflections. Matrices are stored with each column as a row.

use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::linalg::evd::tridiag;
use faer::linalg::householder;
use faer::linalg::qr::no_pivoting::factor::recommended_block_size;
use faer::linalg::svd::bidiag;
use faer::reborrow::ReborrowMut;
use faer::{Conj, Mat, MatMut, MatRef, Par};

use super::iteration::{Band, Kind};
use crate::cpu::linalg::factor::entry::{Number, polar};
use crate::error::{Result, error};
use crate::math::{Lane, Vector};

pub(super) fn workspace(layout: StackReq) -> Result<MemBuffer> {
    MemBuffer::try_new(layout).map_err(|_| error!(Memory, "not enough memory for the workspace"))
}

pub(super) fn columns_of<T: Number>(x: &mut [T], rows: usize) -> Option<MatMut<'_, T>> {
    let columns = x.len() / rows;
    (columns > 0).then(|| MatMut::from_column_major_slice_mut(x, rows, columns))
}

/// Reduces the Hermitian `a` to `q * band * adjoint(q)`. `q` holds zeros, or is empty if it is not wanted.
pub(super) fn tridiagonal<T: Number>(a: &mut [T], n: usize, q: &mut [T]) -> Result<Band> {
    let mut a = MatMut::from_column_major_slice_mut(a, n, n);
    let mut triangles = Mat::zeros(recommended_block_size::<T>(n, n), n - 1);
    let mut memory = workspace(tridiag::tridiag_in_place_scratch::<T>(n, Par::Seq, Default::default()))?;
    let stack = MemStack::new(&mut memory);
    tridiag::tridiag_in_place(a.rb_mut(), triangles.as_mut(), Par::Seq, stack, Default::default());

    // Each vector takes the phase that makes its element of the band real.
    let (mut phases, mut off) = (vec![T::real(T::ZERO.constant(1.0))], Vec::new());
    for k in 1..n {
        let (phase, length) = polar(a[(k, k - 1)] * phases[k - 1]);
        phases.push(phase);
        off.push(length.0.widen());
    }
    expand(a.as_ref(), &triangles, Conj::No, 1, &phases, q)?;
    Ok(Band { kind: Kind::Tridiagonal, diagonal: (0..n).map(|k| a[(k, k)].re().0.widen()).collect(), off })
}

/// Reduces `a`, which is not wide, to `u * band * adjoint(v)`. `u` and `v` are as `q` in [`tridiagonal`].
pub(super) fn bidiagonal<T: Number>(a: &mut [T], [m, n]: [usize; 2], [u, v]: [&mut [T]; 2]) -> Result<Band> {
    let mut a = MatMut::from_column_major_slice_mut(a, m, n);
    let [mut left, mut right] = [n, n - 1].map(|count| Mat::zeros(recommended_block_size::<T>(m, n), count));
    let mut memory = workspace(bidiag::bidiag_in_place_scratch::<T>(m, n, Par::Seq, Default::default()))?;
    let stack = MemStack::new(&mut memory);
    bidiag::bidiag_in_place(a.rb_mut(), left.as_mut(), right.as_mut(), Par::Seq, stack, Default::default());

    let mut band = Band { kind: Kind::Bidiagonal, diagonal: Vec::new(), off: Vec::new() };
    let [mut of_u, mut of_v] = [m, n].map(|len| vec![T::real(T::ZERO.constant(1.0)); len]);
    for k in 0..n {
        let length;
        (of_u[k], length) = polar(a[(k, k)] * of_v[k]);
        band.diagonal.push(length.0.widen());
        if k + 1 < n {
            let length;
            (of_v[k + 1], length) = polar(of_u[k] * a[(k, k + 1)].conj());
            band.off.push(length.0.widen());
        }
    }
    expand(a.as_ref(), &left, Conj::No, 0, &of_u, u)?;
    expand(a.as_ref().transpose(), &right, Conj::Yes, 1, &of_v, v)?;
    Ok(band)
}

/// Writes the product of the reflections, whose vectors start `skip` rows below the diagonal, with a diagonal of `phases`.
fn expand<T: Number>(
    vectors: MatRef<'_, T>,
    triangles: &Mat<T>,
    conj: Conj,
    skip: usize,
    phases: &[T],
    product: &mut [T],
) -> Result<()> {
    let (m, (step, count)) = (phases.len(), triangles.shape());
    let Some(mut product) = columns_of(product, m) else { return Ok(()) };
    (0..product.ncols()).for_each(|k| product[(k, k)] = phases[k]);
    let layout = householder::apply_block_householder_sequence_on_the_left_in_place_scratch::<T>(m, step, m);
    let mut memory = workspace(layout)?;
    // Taken from the last, each block changes only the columns from its own on.
    for first in (0..count).step_by(step).rev() {
        let (block, corner) = (first..count.min(first + step), first + skip);
        householder::apply_block_householder_sequence_on_the_left_in_place_with_conj(
            vectors.get(corner..m, block.clone()),
            triangles.get(..block.len(), block),
            conj,
            product.rb_mut().get_mut(corner.., corner..),
            Par::Seq,
            MemStack::new(&mut memory),
        );
    }
    Ok(())
}
