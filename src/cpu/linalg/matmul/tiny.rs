//! Products whose right-hand side is too small to fill a register, such as a rotation of points.

use std::ops::{Add, Mul};

use super::batch::{Batch, Pairs};
use crate::cpu::linalg::matrix::Matrix;
use crate::cpu::machine::isa::vectorized;
use crate::cpu::traversal::kernel::BLOCK;
use crate::dtype::{Element, with_dtype};
use crate::error::Result;
use crate::math::Lane;
use crate::storage::Output;

/// The most rows, and columns, of the right-hand side.
const SIDE: usize = 4;

/// Whether [`products`] takes this right-hand side.
pub(super) fn takes(b: Matrix<'_>) -> bool {
    b.rows.max(b.columns) <= SIDE
}

/// Appends the products of a whole batch, without a call for each.
pub(super) fn products(batch: &Batch<'_>, output: &mut Output<'_>) -> Result<()> {
    let (a, b, dtype) = (batch.a, batch.b, batch.a.values.dtype());
    let is_dense = |x: Matrix<'_>| x.column_stride == 1 && x.row_stride == x.columns as isize;
    if !(dtype.is_float()
        && is_dense(a)
        && is_dense(b)
        && b.rows >= 2
        && (b.columns == b.rows || b.columns == 1))
    {
        return batch.map(product, output);
    }
    let kernel = with_dtype!(dtype, T in [F32 F64] => match (b.rows, b.columns) {
        (2, 1) => dense::<2, 1, T>,
        (2, _) => dense::<2, 2, T>,
        (3, 1) => dense::<3, 1, T>,
        (3, _) => dense::<3, 3, T>,
        (_, 1) => dense::<SIDE, 1, T>,
        _ => dense::<SIDE, SIDE, T>,
    });
    batch.map_runs(kernel, output)
}

/// With all the lengths constant, the vector loop runs across the rows of a tall left-hand side.
fn dense<const K: usize, const N: usize, T: Lane>(pairs: Pairs<'_>, output: &mut Output<'_>) {
    #[inline(always)]
    fn row_times<const K: usize, const N: usize, T: Lane>(row: &[T; K], factors: &[[T; N]; K]) -> [T; N] {
        let mut sums = [T::default(); N];
        for step in 0..K {
            for column in 0..N {
                sums[column] += row[step] * factors[step][column];
            }
        }
        sums
    }

    let Pairs { a, b, offsets } = pairs;
    let (left, right, mut writer) = (a.values.get::<T>(), b.values.get::<T>(), output.writer::<T>());
    vectorized::<256, _>(
        #[inline(always)]
        || {
            for [from_a, from_b, _] in offsets {
                let factors: [[T; N]; K] =
                    *right[from_b..].as_chunks().0.first_chunk().expect("a whole matrix");
                let rows = &left[from_a..].as_chunks::<K>().0[..a.rows];
                if let Some(square) = rows.as_array::<K>() {
                    for row in square {
                        writer.extend_from_slice(&row_times(row, &factors));
                    }
                    continue;
                }
                for rows in rows.chunks(BLOCK / 2) {
                    let results = writer.slots(rows.len() * N).as_chunks_mut::<N>().0;
                    results.iter_mut().zip(rows).for_each(|(result, row)| *result = row_times(row, &factors));
                }
            }
        },
    );
}

fn product(a: Matrix<'_>, b: Matrix<'_>, output: &mut Output<'_>) -> Result<()> {
    with_dtype!(a.values.dtype(), T in [F32 F64 C64 C128] => match b.columns {
        1 => multiply::<1, T>(a, b, output),
        2 => multiply::<2, T>(a, b, output),
        3 => multiply::<3, T>(a, b, output),
        _ => multiply::<SIDE, T>(a, b, output),
    });
    Ok(())
}

#[inline(never)]
fn multiply<const COLUMNS: usize, T>(a: Matrix<'_>, b: Matrix<'_>, output: &mut Output<'_>)
where
    T: Element + Copy + Add<Output = T> + Mul<Output = T>,
{
    let (left, right, mut writer) = (a.values.get::<T>(), b.values.get::<T>(), output.writer::<T>());
    let factors = &mut [[T::default(); SIDE]; SIDE][..b.rows];
    for (row, line) in factors.iter_mut().enumerate() {
        *line = std::array::from_fn(|column| right[b.position(row, column.min(COLUMNS - 1))]);
    }
    for row in 0..a.rows {
        let mut sums = [T::default(); SIDE];
        for (step, line) in factors.iter().enumerate() {
            let x = left[a.position(row, step)];
            sums = std::array::from_fn(|column| sums[column] + x * line[column]);
        }
        writer.extend_from_slice(&sums[..COLUMNS]);
    }
}
