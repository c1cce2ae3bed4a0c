//! Products whose right-hand side is too small to fill a register, such as a rotation of points.

use std::ops::{Add, Mul};

use crate::cpu::linalg::matrix::Matrix;
use crate::dtype::{Element, with_dtype};
use crate::error::Result;
use crate::storage::Output;

/// The most rows, and columns, of the right-hand side.
const SIDE: usize = 4;

/// Whether [`product`] takes this right-hand side.
pub(super) fn takes(b: Matrix<'_>) -> bool {
    b.rows.max(b.columns) <= SIDE
}

pub(super) fn product(a: Matrix<'_>, b: Matrix<'_>, output: &mut Output<'_>) -> Result<()> {
    with_dtype!(a.values.dtype(), T in [F32 F64 C64 C128] => match b.columns {
        1 => multiply::<1, T>(a, b, output),
        2 => multiply::<2, T>(a, b, output),
        3 => multiply::<3, T>(a, b, output),
        _ => multiply::<SIDE, T>(a, b, output),
    });
    Ok(())
}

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
