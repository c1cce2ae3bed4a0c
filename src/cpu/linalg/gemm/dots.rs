//! Products with up to three columns, as dot products with the rows of the left-hand side.

use super::{Gemm, Workspace, pieces};
use crate::cpu::linalg::block::BlockMut;
use crate::cpu::linalg::matrix::Matrix;
use crate::cpu::machine::isa::dispatch;
use crate::cpu::machine::prefetch::prefetch_next_page;
use crate::error::Result;
use crate::math::{Isa, Lane, Native, Register, Vector};
use crate::storage::{Scratch, Slice};

/// The rows that are read together. Each has a sum of its own, which hides the others' latency.
const HEIGHT: usize = 4;

/// The registers that are added in a chain before it joins the total, which keeps a long sum accurate.
const RUN: usize = 256;

/// As [`Gemm::run`], once `beta` has been applied.
pub(super) fn multiply<T: Lane>(
    gemm: &Gemm<'_, T>,
    [top, left]: [usize; 2],
    c: &mut BlockMut<'_, T>,
    workspace: &mut Workspace<'_>,
) -> Result<()> {
    if gemm.beta == T::default() {
        c.fill_with_zeros();
    }
    let ([m, n], [k, _], capacity) = (c.dims(), gemm.rhs.dims(), Scratch::BYTES / size_of::<T>());
    let depth = gemm.plan.depth.min(k);
    let lhs_in_place = gemm.lhs.in_place().filter(|lhs| lhs.column_stride == 1);
    let rhs_in_place = gemm.rhs.in_place().filter(|rhs| rhs.row_stride == 1 && gemm.alpha == T::narrow(1.0));
    // What is packed of the left-hand side stays in the first-level cache.
    let band_depth = depth.min(capacity / HEIGHT);
    let band_height = (capacity / band_depth / HEIGHT * HEIGHT).min(m);
    let rhs_len = if rhs_in_place.is_some() { 0 } else { depth * n };
    let lhs_len = if lhs_in_place.is_some() { 0 } else { band_depth * band_height };
    let (packed_lhs, packed_rhs) = workspace.slots::<T>(lhs_len + rhs_len)?.split_at_mut(lhs_len);
    for terms in pieces(0..k, depth) {
        let vectors = if let Some(rhs) = rhs_in_place {
            rhs.with_rows(terms.clone()).with_columns(left..left + n).transposed()
        } else {
            gemm.pack_rhs(terms.clone(), left..left + n, 1, packed_rhs);
            Matrix::row_major(Slice::new(packed_rhs), n, terms.len())
        };
        if let Some(lhs) = lhs_in_place {
            add_dots(lhs.with_rows(top..top + m).with_columns(terms), vectors, c);
            continue;
        }
        for rows in pieces(0..m, band_height) {
            for piece in pieces(0..terms.len(), band_depth) {
                let of_lhs = terms.start + piece.start..terms.start + piece.end;
                gemm.lhs.pack(top + rows.start..top + rows.end, of_lhs, piece.len(), packed_lhs);
                let band = Matrix::row_major(Slice::new(packed_lhs), rows.len(), piece.len());
                add_dots(band, vectors.with_columns(piece), &mut c.part(rows.clone(), 0..n));
            }
        }
    }
    Ok(())
}

/// Adds the dot product of each row of `a` with each row of `b` to `c`. The rows are contiguous.
fn add_dots<T: Lane>(a: Matrix<'_>, b: Matrix<'_>, c: &mut BlockMut<'_, T>) {
    let (lhs, rhs, depth) = (a.values.get::<T>(), b.values.get::<T>(), a.columns);
    dispatch!(isa => for first in (0..a.rows).step_by(HEIGHT) {
        // Missing rows repeat the last.
        let mut rows = [lhs; HEIGHT];
        for (index, row) in rows.iter_mut().enumerate() {
            *row = &lhs[a.position((first + index).min(a.rows - 1), 0)..][..depth];
        }
        for column in 0..b.rows {
            let totals = dots(isa, rows, &rhs[b.position(column, 0)..][..depth]);
            for (row, total) in (first..a.rows).zip(totals) {
                c.row(row)[column] += total.total();
            }
        }
    });
}

#[inline(always)]
fn dots<T: Lane, I: Isa>(isa: I, rows: [&[T]; HEIGHT], vector: &[T]) -> [Native<T, I>; HEIGHT] {
    let (lanes, zero) = (Native::<T, I>::LEN, Native::<T, I>::filled(isa, T::default()));
    let (whole, mut totals) = (vector.len() / lanes * lanes, [zero; HEIGHT]);
    if whole < vector.len() {
        let factor = Native::<T, I>::load_first(isa, &vector[whole..]);
        for (total, row) in totals.iter_mut().zip(rows) {
            *total = factor.mul_add(Register::load_first(isa, &row[whole..]), zero);
        }
    }
    for start in (0..whole).step_by(RUN * lanes) {
        let (run, mut sums) = (start..whole.min(start + RUN * lanes), [zero; HEIGHT]);
        let [a, b, c, d] = rows.map(|row| row[run.clone()].chunks_exact(lanes));
        for (factor, ((a, b), (c, d))) in vector[run].chunks_exact(lanes).zip(a.zip(b).zip(c.zip(d))) {
            prefetch_next_page(factor.as_ptr(), lanes);
            prefetch_next_page(a.as_ptr(), lanes);
            let factor = Native::<T, I>::load(isa, factor);
            for (sum, terms) in sums.iter_mut().zip([a, b, c, d]) {
                *sum = factor.mul_add(Vector::load(isa, terms), *sum);
            }
        }
        for (total, sum) in totals.iter_mut().zip(sums) {
            *total = *total + sum;
        }
    }
    totals
}
