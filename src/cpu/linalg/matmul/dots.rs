//! Products of `f32` or `f64` with up to three columns, as dot products with the left-hand side's rows.

use super::matrix::Matrix;
use crate::cpu::machine::isa::dispatch;
use crate::cpu::machine::threads::Units;
use crate::dtype::with_dtype;
use crate::error::Result;
use crate::math::{Isa, Lane, Native, Register, Vector};
use crate::storage::Output;

/// The rows that are read together. Each has a sum of its own, which hides the others' latency.
const HEIGHT: usize = 4;

/// The registers that are added in a chain before it joins the total, which keeps a long sum accurate.
const RUN: usize = 256;

/// Whether [`product`] suits these.
pub(super) fn takes(a: Matrix<'_>, b: Matrix<'_>) -> bool {
    a.column_stride == 1 && a.columns >= 32 * b.columns && b.columns <= 3
}

pub(super) fn product(a: Matrix<'_>, b: Matrix<'_>, output: &mut Output<'_>) -> Result<()> {
    let units = Units { count: a.rows, len: b.columns, work: super::work(a, b) };
    b.transposed().with_dense_rows(|b| {
        units.fill(output, &|rows, output| {
            let a = a.with_rows(rows);
            with_dtype!(a.values.dtype(), T in [F32 F64] => dispatch!(isa => multiply::<T, _>(isa, a, b, output)));
            Ok(())
        })
    })
}

/// Appends the dot product of each row of `a` with each row of `b`.
#[inline(always)]
fn multiply<T: Lane, I: Isa>(isa: I, a: Matrix<'_>, b: Matrix<'_>, output: &mut Output<'_>) {
    let (left, right, depth) = (a.values.get::<T>(), b.values.get::<T>(), a.columns);
    let mut writer = output.writer::<T>();
    for first in (0..a.rows).step_by(HEIGHT) {
        // Missing rows repeat the last.
        let mut rows = [left; HEIGHT];
        for (index, row) in rows.iter_mut().enumerate() {
            *row = &left[a.position((first + index).min(a.rows - 1), 0)..][..depth];
        }
        let results = writer.slots(HEIGHT.min(a.rows - first) * b.rows);
        for column in 0..b.rows {
            let totals = dots(isa, rows, &right[b.position(column, 0)..][..depth]);
            for (line, total) in results.chunks_exact_mut(b.rows).zip(totals) {
                line[column] = total.total();
            }
        }
    }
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
