//! Lays elements out in nested brackets.

use std::fmt::{self, Write};

use super::cell::{Cell, Style};
use super::elision::Elision;
use crate::backend::{Array, Cpu};
use crate::dtype::with_dtype;
use crate::storage::{Layout, Offsets};

/// TensorFlow.js indents the values by this much.
const MARGIN: usize = 4;

pub(super) struct Grid<'a> {
    array: &'a Array<Cpu>,
    style: Style,
    elision: Elision,
    /// The width of each column that is shown, or nothing if columns are not padded.
    widths: Vec<usize>,
}

impl<'a> Grid<'a> {
    pub(super) fn new(array: &'a Array<Cpu>, style: Style, elision: Elision) -> Self {
        Self { array, style, elision, widths: Vec::new() }
    }

    /// The positions along `axis` that are shown, with `None` for the gap.
    pub(super) fn shown(&self, axis: usize) -> impl Iterator<Item = Option<usize>> + use<> {
        self.elision.shown(axis)
    }

    /// The place in the buffer that is `position` steps along `axis` from `offset`.
    pub(super) fn step(&self, offset: usize, axis: usize, position: usize) -> usize {
        offset.wrapping_add_signed(self.array.layout.strides[axis].wrapping_mul(position as isize))
    }

    /// Writes the element at `offset` in the buffer, padded to `width`.
    pub(super) fn write_cell(&self, offset: usize, width: usize, out: &mut dyn Write) -> fmt::Result {
        with_dtype!(self.array.dtype, T => {
            let cell = &self.array.buffer.as_slice::<T>()[offset];
            cell.write(self.style, out)?;
            repeat(' ', if width == 0 { 0 } else { width - cell.width(self.style) }, out)
        })
    }

    /// From rank 2, pads each column to its widest element in the whole tensor, hidden rows included.
    pub(super) fn aligned(mut self) -> Self {
        if self.array.rank() >= 2 && self.array.len() > 0 {
            let (rows, columns) = self.rows_and_columns();
            let widen =
                with_dtype!(self.array.dtype, T => Self::widen::<T> as fn(&mut Self, usize, &[usize]));
            self.widths = vec![0; columns.len()];
            rows.for_each(|row| widen(&mut self, row, &columns));
        }
        self
    }

    /// Makes room in each of the `columns` for the row that starts at `row`.
    fn widen<T: Cell>(&mut self, row: usize, columns: &[usize]) {
        let elements = self.array.buffer.as_slice::<T>();
        for (distance, width) in columns.iter().zip(&mut self.widths) {
            let cell = &elements[row.wrapping_add(*distance)];
            if cell.width_at_most(self.style) > *width {
                *width = cell.width(self.style).max(*width);
            }
        }
    }

    /// Where each row starts, and how far along it each column that is shown lies.
    fn rows_and_columns(&self) -> (Offsets, Vec<usize>) {
        let (layout, last) = (&self.array.layout, self.array.rank() - 1);
        // A broadcast axis repeats its rows, so one of them stands for all.
        let leading = layout.dims.iter().copied().zip(layout.strides.iter().copied()).take(last);
        let (dims, strides) = leading.filter(|&(_, stride)| stride != 0).unzip();
        let columns = self.shown(last).flatten().map(|j| self.step(0, last, j)).collect();
        (Layout { dims, strides, offset: layout.offset }.offsets(), columns)
    }

    /// Writes what is left once every leading axis is fixed: the last axis, or rank 0's one element.
    fn write_row(&self, offset: usize, out: &mut dyn Write) -> fmt::Result {
        let Some(last) = self.array.rank().checked_sub(1) else { return self.write_cell(offset, 0, out) };
        let mut widths = self.widths.iter().copied();
        out.write_char('[')?;
        for (count, position) in self.shown(last).enumerate() {
            out.write_str(if count == 0 { "" } else { ", " })?;
            match position {
                Some(j) => self.write_cell(self.step(offset, last, j), widths.next().unwrap_or(0), out)?,
                None => out.write_str("...")?,
            }
        }
        out.write_char(']')
    }

    pub(super) fn write_as_tensorflow(&self, out: &mut dyn Write) -> fmt::Result {
        repeat(' ', MARGIN, out)?;
        self.write_block(Dialect::TensorFlow, 0, self.array.layout.offset, out)
    }

    pub(super) fn write_as_rust(&self, row_per_line: bool, out: &mut dyn Write) -> fmt::Result {
        let dialect = if row_per_line { Dialect::RowPerLine } else { Dialect::OneLine };
        self.write_block(dialect, 0, self.array.layout.offset, out)
    }

    /// Writes the axes from `axis` on.
    fn write_block(&self, dialect: Dialect, axis: usize, offset: usize, out: &mut dyn Write) -> fmt::Result {
        let dims = &self.array.dims()[axis..];
        let Some((_, leading @ [_, ..])) = dims.split_last() else { return self.write_row(offset, out) };
        // TensorFlow.js treats the only line of a block as both its first and its last, which gives it a
        // leading space and, in a matrix, a comma.
        let is_squeezed =
            dialect == Dialect::TensorFlow && matches!(leading.iter().find(|&&n| n != 1), None | Some(0));
        out.write_str(if is_squeezed { " [" } else { "[" })?;
        let mut shown = self.shown(axis).peekable();
        while let Some(position) = shown.next() {
            match position {
                Some(i) => self.write_block(dialect, axis + 1, self.step(offset, axis, i), out)?,
                None => out.write_str("...")?,
            }
            if shown.peek().is_some() {
                dialect.write_separator(axis, leading.len(), position.is_none(), out)?;
            }
        }
        out.write_str(if is_squeezed && leading == [1] { ",]" } else { "]" })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Dialect {
    TensorFlow,
    RowPerLine,
    OneLine,
}

impl Dialect {
    /// Writes what stands between two blocks of `rank` along `axis`.
    fn write_separator(self, axis: usize, rank: usize, after_gap: bool, out: &mut dyn Write) -> fmt::Result {
        let (comma, newlines, indent) = match self {
            Self::TensorFlow if after_gap && rank > 1 => ("", 1, MARGIN + axis + 1),
            Self::TensorFlow => (",", rank, MARGIN + axis + 1),
            Self::RowPerLine => (",", 1, "values: ".len() + axis + 1),
            Self::OneLine => (",", 0, 1),
        };
        out.write_str(comma)?;
        repeat('\n', newlines, out)?;
        repeat(' ', indent, out)
    }
}

/// A format width would do, but cannot pass 65,535, as a column of long strings can.
fn repeat(character: char, count: usize, out: &mut dyn Write) -> fmt::Result {
    (0..count).try_for_each(|_| out.write_char(character))
}
