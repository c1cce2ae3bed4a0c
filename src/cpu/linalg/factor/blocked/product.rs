//! The matrix product into a block, shared between threads.

use super::Blocked;
use crate::cpu::linalg::block::BlockMut;
use crate::cpu::linalg::factor::entry::Number;
use crate::cpu::linalg::factor::routines::Routines;
use crate::cpu::linalg::factor::view::{MatMut, MatRef};
use crate::cpu::linalg::gemm::{AsReal, Gemm, Panels, Plan, Workspace};
use crate::cpu::linalg::matrix::Matrix;
use crate::cpu::machine::threads::{threads_for, try_for_each};
use crate::error::Result;
use crate::math::Lane;
use crate::storage::{Slice, parts_mut};

/// What a product does to its target.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Update {
    Replace,
    Subtract,
}

impl<T: Number> Blocked<T> {
    #[inline(never)]
    pub(super) fn update(
        self,
        mut c: MatMut<'_, T>,
        update: Update,
        a: MatRef<'_, T>,
        b: MatRef<'_, T>,
    ) -> Result<()> {
        if c.rows == 0 || c.columns == 0 || a.columns == 0 {
            if update == Update::Replace {
                (0..c.rows).for_each(|i| c.row(i).fill(T::default()));
            }
            return Ok(());
        }
        let (mut a_room, mut b_room) = (Vec::new(), Vec::new());
        let operands = [self.stored(a, &mut a_room)?, self.stored(b, &mut b_room)?];
        let parts = if T::IS_COMPLEX { 2 } else { 1 };
        let work = (c.rows * c.columns).saturating_mul(a.columns * parts * size_of::<T>()) / 64;
        let (dims, threads) = ([c.rows, parts * c.columns], threads_for(work).min(self.threads));
        multiply::<T::Float>(parts_mut(c.values), dims, parts * c.stride, update, operands, threads)
    }

    /// The product does not conjugate, so such an operand is copied.
    fn stored<'a>(self, x: MatRef<'a, T>, room: &'a mut Vec<T>) -> Result<Matrix<'a>> {
        if T::IS_COMPLEX && x.conjugated {
            let copy = self.zeros(room, x.rows * x.columns)?;
            self.copy(MatMut::new(copy, x.rows, x.columns), x);
            return Ok(Matrix::row_major(Slice::new(copy), x.rows, x.columns));
        }
        let stride = |len: usize, stride: usize| if len == 1 { 1 } else { stride as isize };
        let (row_stride, column_stride) = (stride(x.rows, x.strides[0]), stride(x.columns, x.strides[1]));
        Ok(Matrix { row_stride, column_stride, ..Matrix::row_major(Slice::new(x.values), x.rows, x.columns) })
    }
}

/// Each thread takes a band of the rows of `c`.
fn multiply<F: Lane>(
    c: &mut [F],
    [rows, columns]: [usize; 2],
    stride: usize,
    update: Update,
    [a, b]: [Matrix<'_>; 2],
    threads: usize,
) -> Result<()> {
    let complex = (AsReal::<1>(a), AsReal::<2>(b));
    let (lhs, rhs): (&(dyn Panels<F> + Sync), &(dyn Panels<F> + Sync)) =
        if a.values.dtype().is_complex() { (&complex.0, &complex.1) } else { (&a, &b) };
    let (plan, height) = (Plan::new(lhs, rhs), rows.div_ceil(threads).next_multiple_of(6));
    let [alpha, beta] = if update == Update::Subtract { [-1.0, 1.0] } else { [1.0, 0.0] }.map(F::narrow);
    let bands = c.chunks_mut(height * stride).take(rows.div_ceil(height)).enumerate();
    try_for_each(bands, threads, &|(index, band)| {
        let mut band = BlockMut::new(band, [height.min(rows - index * height), columns], stride);
        Workspace::with(F::DTYPE, |workspace| {
            Gemm { plan, alpha, lhs, rhs, beta }.run([index * height, 0], &mut band, workspace, None)
        })
    })
}
