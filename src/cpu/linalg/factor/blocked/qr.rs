//! Householder's factorisation in blocks. The product of a block's reflections is `I - V * T * adjoint(V)`, where `T` is
//! a small upper triangle (Schreiber and Van Loan's compact WY form).

use std::ops::Range;

use super::product::Update;
use super::{Blocked, rows};
use crate::cpu::linalg::factor::entry::Number;
use crate::cpu::linalg::factor::routines::Routines;
use crate::cpu::linalg::factor::unblocked::householder;
use crate::cpu::linalg::factor::view::{MatMut, MatRef};
use crate::error::Result;

/// The reflections in a block, and in each of the panels that it is made of.
const BLOCK: usize = 32;
const PANEL: usize = 8;

/// The columns of the matrix, each as a row, which become the vectors of the reflections.
struct Reduction<'a, T> {
    with: Blocked<T>,
    columns: MatMut<'a, T>,
    taus: &'a mut [T],
}

pub(super) fn factor<T: Number>(
    with: Blocked<T>,
    a: MatRef<'_, T>,
    mut q: MatMut<'_, T>,
    r: &mut [T],
) -> Result<()> {
    let (m, n, count) = (a.rows, a.columns, a.rows.min(a.columns));
    let mut rooms = [const { Vec::new() }; 5];
    let [columns, taus, triangles, sums, multiples] = &mut rooms;
    let columns = MatMut::new(with.zeros(columns, n * m)?, n, m);
    let mut reduction = Reduction { with, columns, taus: with.zeros(taus, count)? };
    with.copy(reduction.columns.reborrow(), a.transposed());

    let blocks =
        |within: Range<usize>, step| within.clone().step_by(step).map(move |k| k..within.end.min(k + step));
    let triangles = with.zeros(triangles, count * BLOCK)?;
    for (block, triangle) in blocks(0..count, BLOCK).zip(triangles.chunks_mut(BLOCK * BLOCK)) {
        for panel in blocks(block.clone(), PANEL) {
            householder::reduce(with, &mut reduction.columns, panel.clone(), reduction.taus, r);
            if panel.end < block.end {
                reduction.form_triangle(panel.clone(), triangle)?;
                reduction.reflect_columns(panel, triangle, block.end)?;
            }
        }
        if block.end < n || q.columns > 0 {
            reduction.form_triangle(block.clone(), triangle)?;
            reduction.reflect_columns(block, triangle, n)?;
        }
    }
    householder::reduce(with, &mut reduction.columns, count..n, reduction.taus, r);

    (0..q.columns).for_each(|k| q.row(k)[k] = with.number(1.0));
    for Range { start, end } in blocks(0..count.min(q.columns), BLOCK).rev() {
        let (len, width) = (end - start, q.columns - start);
        let v = reduction.columns.view().part(start..end, start..m).transposed();
        // The block's own columns of `q` are still those of the identity, and its rows are zero in the later ones.
        let mut sums = MatMut::new(with.zeros(sums, len * width)?, len, width);
        with.copy(sums.part(0..len, 0..len), v.part(0..len, 0..len).adjoint());
        let (below, later) = (v.part(len..m - start, 0..len), q.view().part(end..m, end..q.columns));
        with.update(sums.part(0..len, len..width), Update::Replace, below.adjoint(), later)?;
        let multiples = with.zeros(multiples, len * width)?;
        with.multiply(multiples, MatRef::new(&triangles[start * BLOCK..], len, len), sums.view())?;
        with.update(
            q.part(start..m, start..q.columns),
            Update::Subtract,
            v,
            MatRef::new(multiples, len, width),
        )?;
    }
    Ok(())
}

impl<T: Number> Reduction<'_, T> {
    /// Writes the `T` of some reflections.
    fn form_triangle(&self, Range { start, end }: Range<usize>, triangle: &mut [T]) -> Result<()> {
        let (len, v) = (end - start, self.columns.view().part(start..end, start..self.columns.columns));
        let mut products = [T::default(); BLOCK * BLOCK];
        self.with.multiply(&mut products, v, v.adjoint())?;
        // Row `j` of this is column `j` of `T`.
        let mut transposed = [T::default(); BLOCK * BLOCK];
        for (j, &tau) in self.taus[start..end].iter().enumerate() {
            let ((earlier, column), products) =
                (transposed.split_at_mut(j * len), &mut products[j * len..][..j]);
            products.iter_mut().for_each(|x| *x *= tau);
            rows::subtract(&mut column[..j], products, earlier, len, None);
            column[j] = tau;
        }
        self.with.copy(MatMut::new(triangle, len, len), MatRef::new(&transposed, len, len).transposed());
        Ok(())
    }

    /// Applies some reflections to the columns after them, up to `last`.
    fn reflect_columns(
        &mut self,
        Range { start, end }: Range<usize>,
        triangle: &[T],
        last: usize,
    ) -> Result<()> {
        let (with, len, count, mut room) = (self.with, end - start, last - end, Vec::new());
        let (v, later) = self.columns.part(start..last, start..self.columns.columns).split(len);
        let (sums, multiples) = with.zeros(&mut room, 2 * count * len)?.split_at_mut(count * len);
        with.multiply(sums, later.view(), v.view().adjoint())?;
        with.multiply(multiples, MatRef::new(sums, count, len), MatRef::new(triangle, len, len).conj())?;
        with.update(later, Update::Subtract, MatRef::new(multiples, count, len), v.view())
    }
}
