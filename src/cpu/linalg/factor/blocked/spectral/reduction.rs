//! faer's reductions to a band, by reflections. Matrices are stored with each column as a row.

use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::linalg::evd::tridiag;
use faer::linalg::householder;
use faer::linalg::qr::no_pivoting::factor::recommended_block_size;
use faer::linalg::svd::bidiag;
use faer::reborrow::{IntoConst, ReborrowMut};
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

/// The unitary matrix on one side of a band: a product of reflections, times a diagonal of phases that make the band real.
pub(super) struct Reflections<'a, T> {
    /// They start `skip` rows below the diagonal.
    vectors: MatRef<'a, T>,
    skip: usize,
    conj: Conj,
    triangles: Mat<T>,
    phases: Vec<T>,
}

/// Reduces the Hermitian `a`, of which it reads the lower triangle, to `q * band * adjoint(q)`.
pub(super) fn tridiagonal<T: Number>(a: &mut [T], n: usize) -> Result<(Band, [Reflections<'_, T>; 1])> {
    let mut a = MatMut::from_column_major_slice_mut(a, n, n);
    let mut triangles = Mat::zeros(recommended_block_size::<T>(n, n), n - 1);
    let mut memory = workspace(tridiag::tridiag_in_place_scratch::<T>(n, Par::Seq, Default::default()))?;
    let stack = MemStack::new(&mut memory);
    tridiag::tridiag_in_place(a.rb_mut(), triangles.as_mut(), Par::Seq, stack, Default::default());

    let (mut phases, mut off) = (vec![T::real(T::ZERO.constant(1.0))], Vec::new());
    for k in 1..n {
        let (phase, length) = polar(a[(k, k - 1)] * phases[k - 1]);
        phases.push(phase);
        off.push(length.0.widen());
    }
    let band =
        Band { kind: Kind::Tridiagonal, diagonal: (0..n).map(|k| a[(k, k)].re().0.widen()).collect(), off };
    Ok((band, [Reflections { vectors: a.into_const(), skip: 1, conj: Conj::No, triangles, phases }]))
}

/// Reduces `a`, which is not wide, to `u * band * adjoint(v)`.
pub(super) fn bidiagonal<T: Number>(
    a: &mut [T],
    [m, n]: [usize; 2],
) -> Result<(Band, [Reflections<'_, T>; 2])> {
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
    let a = a.into_const();
    let u = Reflections { vectors: a, skip: 0, conj: Conj::No, triangles: left, phases: of_u };
    let v = Reflections { vectors: a.transpose(), skip: 1, conj: Conj::Yes, triangles: right, phases: of_v };
    Ok((band, [u, v]))
}

impl<T: Number> Reflections<'_, T> {
    /// Writes this matrix times each of the band's vectors, in the given order. If `product`, which holds zeros, has room
    /// for more, the matrix's own last columns follow.
    pub(super) fn expand(&self, vectors: &[f64], order: &[usize], product: &mut [T]) -> Result<()> {
        let (m, n, (step, count)) = (self.phases.len(), order.len(), self.triangles.shape());
        for (place, column) in product.chunks_exact_mut(m).enumerate() {
            let Some(k) = order.get(place) else {
                column[place] = self.phases[place];
                continue;
            };
            for ((slot, phase), &x) in column.iter_mut().zip(&self.phases).zip(&vectors[k * n..][..n]) {
                *slot = phase.times(T::ZERO.constant(x));
            }
        }
        let Some(product) = columns_of(product, m) else { return Ok(()) };
        let layout =
            householder::apply_block_householder_sequence_on_the_left_in_place_scratch::<T>(m, step, m);
        householder::apply_block_householder_sequence_on_the_left_in_place_with_conj(
            self.vectors.get(self.skip.., ..count),
            self.triangles.as_ref(),
            self.conj,
            product.get_mut(self.skip.., ..),
            Par::Seq,
            MemStack::new(&mut workspace(layout)?),
        );
        Ok(())
    }
}
