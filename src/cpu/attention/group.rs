//! Where the operands of each group of heads lie.

use std::ops::Range;

use crate::backend::attention::{Attention, Operands, Sizes};
use crate::backend::{Array, Cpu};
use crate::cpu::linalg::matrix::Matrix;
use crate::cpu::traversal::convert;
use crate::error::Result;
use crate::math::Lane;
use crate::storage::Output;

pub(super) struct Problem<'a> {
    pub(super) of: Attention,
    pub(super) operands: Operands<'a, Cpu>,
    pub(super) sizes: Sizes,
    /// In the shape of the scores.
    mask: Option<Array<Cpu>>,
}

/// The operands of one group of one member of the batch.
pub(super) struct Group<'a> {
    pub(super) queries: Rows<'a>,
    pub(super) keys: Matrix<'a>,
    pub(super) values: Matrix<'a>,
    pub(super) mask: Option<Rows<'a>>,
}

/// The rows of a group in an array of shape `[.., heads, queries, columns]`.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    first_head: Matrix<'a>,
    head_stride: isize,
    heads: usize,
}

/// One head of an array of shape `[.., heads, rows, columns]`. `member` counts through the leading axes.
fn head_of(x: &Array<Cpu>, mut member: usize, head: usize) -> Matrix<'_> {
    let (axis, strides) = (x.rank() - 3, &x.layout.strides);
    let mut offset = x.layout.offset.wrapping_add_signed(head as isize * strides[axis]);
    for (&len, &stride) in x.dims()[..axis].iter().zip(strides).rev() {
        offset = offset.wrapping_add_signed((member % len) as isize * stride);
        member /= len;
    }
    Matrix::last_axes(x).at(offset)
}

impl<'a> Problem<'a> {
    pub(super) fn new(of: Attention, operands: Operands<'a, Cpu>) -> Result<Self> {
        Ok(Self { of, sizes: operands.sizes(), mask: operands.whole_mask()?, operands })
    }

    /// The groups of the whole batch.
    pub(super) fn groups(&self) -> usize {
        self.sizes.batch * self.sizes.groups
    }

    /// The rows of a group.
    pub(super) fn rows(&self) -> usize {
        self.sizes.queries * self.sizes.group_len()
    }

    /// About the time of the forward pass, in `f32` additions.
    pub(super) fn work(&self) -> usize {
        let Sizes { keys, dim, value_dim, .. } = self.sizes;
        // Reading a key takes as long as multiplying a few rows by it.
        let rows = self.groups().saturating_mul(self.rows() + 4);
        rows.saturating_mul(keys).saturating_mul(dim + value_dim + 16) / 8
    }

    pub(super) fn group(&self, index: usize) -> Group<'_> {
        let (&Operands { q, k, v, .. }, groups) = (&self.operands, self.sizes.groups);
        Group {
            queries: self.rows_of(q, index),
            keys: head_of(k, index / groups, index % groups),
            values: head_of(v, index / groups, index % groups),
            mask: self.mask.as_ref().map(|mask| self.rows_of(mask, index)),
        }
    }

    pub(super) fn rows_of<'b>(&self, x: &'b Array<Cpu>, group: usize) -> Rows<'b> {
        let (groups, heads) = (self.sizes.groups, self.sizes.group_len());
        let first_head = head_of(x, group / groups, group % groups * heads);
        Rows { first_head, head_stride: x.layout.strides[x.rank() - 3], heads }
    }

    /// How many of the first keys the causal rule, if any, lets a row see.
    pub(super) fn keys_seen_by(&self, row: usize) -> usize {
        let Sizes { queries, keys, .. } = self.sizes;
        if self.of.causal { keys.saturating_sub(queries - 1 - row / self.sizes.group_len()) } else { keys }
    }

    /// The first row that the causal rule, if any, lets see a key.
    pub(super) fn first_row_seeing(&self, key: usize) -> usize {
        let Sizes { queries, keys, .. } = self.sizes;
        if self.of.causal { queries.saturating_sub(keys - key) * self.sizes.group_len() } else { 0 }
    }
}

impl<'a> Rows<'a> {
    /// One row, as a matrix.
    #[inline]
    pub(super) fn row(&self, row: usize) -> Matrix<'a> {
        let start = self.first_head.position(row / self.heads, 0);
        let offset = start.wrapping_add_signed((row % self.heads) as isize * self.head_stride);
        Matrix { offset, rows: 1, ..self.first_head }
    }

    /// Whether the rows are broadcast from one.
    pub(super) fn are_alike(&self) -> bool {
        let Matrix { rows, row_stride, .. } = self.first_head;
        (rows == 1 || row_stride == 0) && (self.heads == 1 || self.head_stride == 0)
    }

    /// Some rows as a matrix of `T`, if they lie as one.
    pub(super) fn in_place<T: Lane>(&self, rows: Range<usize>) -> Option<Matrix<'a>> {
        let is_ready = self.heads == 1 && self.first_head.values.dtype() == T::DTYPE;
        is_ready.then(|| self.first_head.with_rows(rows))
    }

    /// Those of `rows` that are not merely another head's row again.
    pub(super) fn distinct(&self, rows: Range<usize>) -> impl Iterator<Item = Matrix<'a>> {
        let step = if self.head_stride == 0 { self.heads } else { 1 };
        (rows.start / step * step..rows.end).step_by(step).map(|row| self.row(row))
    }

    /// Writes some rows to `slots`, end to end.
    pub(super) fn read<T: Lane>(&self, rows: Range<usize>, slots: &mut [T]) {
        for (row, slots) in rows.zip(slots.chunks_exact_mut(self.first_head.columns)) {
            read_row(self.row(row), slots);
        }
    }
}

/// Converts a matrix of one row, which is as long as `slots`.
#[inline]
pub(super) fn read_row<T: Lane>(row: Matrix<'_>, slots: &mut [T]) {
    if row.column_stride != 1 {
        return Output::overwrite(slots, |output| row.append(output));
    }
    let run = row.values.part(row.offset, row.columns);
    if run.dtype() == T::DTYPE {
        slots.copy_from_slice(run.get());
    } else {
        Output::overwrite(slots, |output| convert::append(run, output));
    }
}
