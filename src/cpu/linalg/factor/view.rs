//! Matrices and blocks of them, borrowed from row-major slices.

use std::ops::Range;

use super::entry::Entry;

/// A block that is read, perhaps transposed or conjugated.
#[derive(Clone, Copy)]
pub(crate) struct MatRef<'a, X> {
    pub(super) values: &'a [X],
    pub(super) rows: usize,
    pub(super) columns: usize,
    pub(super) strides: [usize; 2],
    pub(super) conjugated: bool,
}

impl<'a, X: Entry> MatRef<'a, X> {
    #[inline(always)]
    pub(super) fn new(values: &'a [X], rows: usize, columns: usize) -> Self {
        Self { values: &values[..rows * columns], rows, columns, strides: [columns, 1], conjugated: false }
    }

    #[inline(always)]
    pub(super) fn at(self, row: usize, column: usize) -> X {
        let x = self.values[row * self.strides[0] + column * self.strides[1]];
        if self.conjugated { x.conj() } else { x }
    }

    #[inline(always)]
    pub(super) fn transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows, strides: [self.strides[1], self.strides[0]], ..self }
    }

    #[inline(always)]
    pub(super) fn conj(self) -> Self {
        Self { conjugated: X::IS_COMPLEX && !self.conjugated, ..self }
    }

    /// The conjugate transpose.
    #[inline(always)]
    pub(super) fn adjoint(self) -> Self {
        self.transposed().conj()
    }

    #[inline(always)]
    pub(super) fn part(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        let start = (rows.start * self.strides[0] + columns.start * self.strides[1]).min(self.values.len());
        Self { values: &self.values[start..], rows: rows.len(), columns: columns.len(), ..self }
    }
}

/// A block that is written. Its rows are contiguous, and start `stride` apart.
pub(crate) struct MatMut<'a, X> {
    pub(super) values: &'a mut [X],
    pub(super) rows: usize,
    pub(super) columns: usize,
    pub(super) stride: usize,
}

impl<'a, X: Entry> MatMut<'a, X> {
    #[inline(always)]
    pub(super) fn new(values: &'a mut [X], rows: usize, columns: usize) -> Self {
        Self { values: &mut values[..rows * columns], rows, columns, stride: columns }
    }

    #[inline(always)]
    pub(super) fn row(&mut self, row: usize) -> &mut [X] {
        &mut self.values[row * self.stride..][..self.columns]
    }

    /// Two different rows.
    #[inline(always)]
    pub(super) fn row_and(&mut self, row: usize, other: usize) -> (&mut [X], &mut [X]) {
        let (before, after) = self.values.split_at_mut(row.max(other) * self.stride);
        let (first, second) =
            (&mut before[row.min(other) * self.stride..][..self.columns], &mut after[..self.columns]);
        if row < other { (first, second) } else { (second, first) }
    }

    #[inline(always)]
    pub(super) fn part(&mut self, rows: Range<usize>, columns: Range<usize>) -> MatMut<'_, X> {
        let start = (rows.start * self.stride + columns.start).min(self.values.len());
        MatMut {
            values: &mut self.values[start..],
            rows: rows.len(),
            columns: columns.len(),
            stride: self.stride,
        }
    }

    #[inline(always)]
    pub(super) fn reborrow(&mut self) -> MatMut<'_, X> {
        self.part(0..self.rows, 0..self.columns)
    }

    /// The rows before `row`, and the rest.
    pub(super) fn split(self, row: usize) -> (Self, Self) {
        let Self { values, rows, columns, stride } = self;
        let (top, bottom) = values.split_at_mut((row * stride).min(values.len()));
        (
            Self { values: top, rows: row, columns, stride },
            Self { values: bottom, rows: rows - row, columns, stride },
        )
    }

    #[inline(always)]
    pub(super) fn view(&self) -> MatRef<'_, X> {
        let Self { rows, columns, stride, .. } = *self;
        MatRef { values: self.values, rows, columns, strides: [stride, 1], conjugated: false }
    }
}
