//! A strided matrix of any dtype, borrowed from an array.

use std::ops::Range;

use crate::backend::{Array, Cpu};
use crate::cpu::traversal::reader::{Block, Reader};
use crate::error::Result;
use crate::storage::nest::{Axes, Axis, Nest};
use crate::storage::{Output, Slice};

/// Element `[i, j]` is `values[offset + i * row_stride + j * column_stride]`. It is not empty.
#[derive(Clone, Copy)]
pub(in crate::cpu) struct Matrix<'a> {
    pub(in crate::cpu) values: Slice<'a>,
    pub(in crate::cpu) offset: usize,
    pub(in crate::cpu) rows: usize,
    pub(in crate::cpu) columns: usize,
    pub(in crate::cpu) row_stride: isize,
    pub(in crate::cpu) column_stride: isize,
}

impl<'a> Matrix<'a> {
    /// The first matrix of `x`. An axis of length 1 gets the stride 1, so that it counts as contiguous.
    pub(in crate::cpu) fn last_axes(x: &'a Array<Cpu>) -> Self {
        let [(rows, row_stride), (columns, column_stride)] = [x.rank() - 2, x.rank() - 1]
            .map(|axis| (x.dims()[axis], if x.dims()[axis] == 1 { 1 } else { x.layout.strides[axis] }));
        Self { values: x.buffer.values(), offset: x.layout.offset, rows, columns, row_stride, column_stride }
    }

    pub(in crate::cpu) fn row_major(values: Slice<'a>, rows: usize, columns: usize) -> Self {
        Self { values, offset: 0, rows, columns, row_stride: columns as isize, column_stride: 1 }
    }

    #[inline]
    pub(in crate::cpu) fn at(self, offset: usize) -> Self {
        Self { offset, ..self }
    }

    #[inline]
    pub(in crate::cpu) fn transposed(self) -> Self {
        let Self { rows, columns, row_stride, column_stride, .. } = self;
        Self { rows: columns, columns: rows, row_stride: column_stride, column_stride: row_stride, ..self }
    }

    #[inline(always)]
    pub(in crate::cpu) fn position(&self, row: usize, column: usize) -> usize {
        self.offset.wrapping_add_signed(row as isize * self.row_stride + column as isize * self.column_stride)
    }

    #[inline]
    pub(in crate::cpu) fn with_rows(self, rows: Range<usize>) -> Self {
        Self { offset: self.position(rows.start, 0), rows: rows.len(), ..self }
    }

    #[inline]
    pub(in crate::cpu) fn with_columns(self, columns: Range<usize>) -> Self {
        self.transposed().with_rows(columns).transposed()
    }

    /// `count` such matrices, `stride` apart, as one, if their rows are evenly spaced.
    pub(in crate::cpu) fn stacked(self, count: usize, stride: isize) -> Option<Self> {
        let row_stride = if self.rows == 1 { stride } else { self.row_stride };
        let continues = row_stride.checked_mul(self.rows as isize) == Some(stride);
        continues.then_some(Self { rows: self.rows * count, row_stride, ..self })
    }

    /// Shows `visit` this matrix with each row contiguous, copying it if need be.
    #[inline]
    pub(in crate::cpu) fn with_dense_rows(self, visit: impl FnOnce(Matrix<'_>) -> Result<()>) -> Result<()> {
        if self.column_stride == 1 {
            return visit(self);
        }
        let copy = Block::new(self.values.dtype(), self.rows * self.columns, &mut |copy| {
            self.append(copy);
            Ok(())
        })?;
        visit(Matrix::row_major(copy.values(), self.rows, self.columns))
    }

    /// Appends the elements in row-major order, converted to the output's dtype.
    pub(in crate::cpu) fn append(self, output: &mut Output<'_>) {
        let mut nest = Nest { axes: Axes::new(), origin: [self.offset, 0, 0] };
        nest.push(Axis { len: self.rows, strides: [self.row_stride, 0, 0] });
        nest.push(Axis { len: self.columns, strides: [self.column_stride, 0, 0] });
        Reader { values: self.values, nest }.append(0..self.rows * self.columns, output);
    }
}
