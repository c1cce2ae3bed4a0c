//! The operands of a product, as sources of panels.

use std::ops::Range;

use crate::cpu::linalg::matrix::Matrix;
use crate::cpu::machine::isa::dispatch;
use crate::cpu::machine::prefetch::{prefetch, prefetch_far};
use crate::cpu::traversal::square::transposed;
use crate::cpu::traversal::{convert, strided};
use crate::dtype::DType;
use crate::math::{Isa, Lane, Native, Register, Vector};
use crate::storage::nest::Axis;
use crate::storage::{Output, Scratch, parts_mut};

/// How many rows ahead a copy prefetches.
const AHEAD: isize = 8;

/// A matrix that can write any block of itself as elements of `T`, however it stores or computes them.
pub(in crate::cpu) trait Panels<T> {
    /// The rows and the columns. Neither is zero.
    fn dims(&self) -> [usize; 2];

    /// Whether each row lies in one run of memory, so that long pieces of a few rows are the cheapest to read.
    fn has_contiguous_rows(&self) -> bool;

    /// The whole matrix, if it lies in memory as `T`. The product may then read it there.
    fn in_place(&self) -> Option<Matrix<'_>> {
        None
    }

    /// Writes a block as panels: row-major matrices, `width` wide, one after another. The padding of the last
    /// panel may hold any values.
    fn pack(&self, rows: Range<usize>, columns: Range<usize>, width: usize, panels: &mut [T]);
}

/// Any strides, and any real dtype, which is converted as it is packed.
impl<T: Lane> Panels<T> for Matrix<'_> {
    fn dims(&self) -> [usize; 2] {
        [self.rows, self.columns]
    }

    fn has_contiguous_rows(&self) -> bool {
        self.column_stride == 1
    }

    fn in_place(&self) -> Option<Matrix<'_>> {
        (self.values.dtype() == T::DTYPE).then_some(*self)
    }

    fn pack(&self, rows: Range<usize>, columns: Range<usize>, width: usize, panels: &mut [T]) {
        let x = self.with_rows(rows).with_columns(columns);
        match (x.values.dtype() == T::DTYPE, x.column_stride) {
            (true, 1) if width > 1 => copy_rows(x, width, x.rows * width, panels),
            (true, _) => copy_strided(x, width, panels),
            (false, 1) if width > 1 && x.columns >= 32 => convert_rows(x, width, panels),
            (false, _) if is_half_weight::<T>(x, width) => match x.values.dtype() {
                DType::BF16 => dispatch!(isa => widen_columns::<true, _>(isa, x, width, parts_mut(panels))),
                _ => dispatch!(isa => widen_columns::<false, _>(isa, x, width, parts_mut(panels))),
            },
            (false, _) => convert_strided(x, width, panels),
        }
    }
}

/// Each panel's columns of `x`, with the room for them.
fn each_panel<'a, 'b, T>(
    x: Matrix<'a>,
    width: usize,
    panels: &'b mut [T],
) -> impl Iterator<Item = (Matrix<'a>, &'b mut [T])> {
    let parts =
        (0..x.columns).step_by(width).map(move |first| x.with_columns(first..x.columns.min(first + width)));
    parts.zip(panels.chunks_mut(x.rows * width))
}

fn copy_strided<T: Lane>(x: Matrix<'_>, width: usize, panels: &mut [T]) {
    for (part, panel) in each_panel(x, width, panels) {
        let rows = Axis { len: x.rows, strides: [x.row_stride, width as isize, 0] };
        let columns = Axis { len: part.columns, strides: [x.column_stride, 1, 0] };
        // An axis of length 1 would hide a contiguous one before it.
        let axes = if part.columns == 1 { &[rows][..] } else { &[rows, columns] };
        strided::copy(x.values, panel, axes, [part.offset, 0, 0]);
    }
}

fn convert_strided<T: Lane>(x: Matrix<'_>, width: usize, panels: &mut [T]) {
    for (part, panel) in each_panel(x, width, panels) {
        let len = part.columns;
        Output::overwrite(&mut panel[..x.rows * len], |output| part.append(output));
        if len < width {
            (1..x.rows).rev().for_each(|row| panel.copy_within(row * len..(row + 1) * len, row * width));
        }
    }
}

/// Whether `x` has contiguous columns in half precision, as a transposed weight has, and fills squares of any register of `f32`.
fn is_half_weight<T: Lane>(x: Matrix<'_>, width: usize) -> bool {
    !T::DOUBLE && x.values.dtype().is_half() && x.row_stride == 1 && x.rows >= 16 && width.is_multiple_of(16)
}

/// Widens and transposes in one step, a square of registers at a time.
#[inline(always)]
fn widen_columns<const IS_BF16: bool, I: Isa>(isa: I, x: Matrix<'_>, width: usize, panels: &mut [f32]) {
    let (bits, lanes) = (x.values.get::<u16>(), I::F32::LEN);
    for first in (0..x.columns).step_by(lanes) {
        let panel = &mut panels[first / width * width * x.rows + first % width..];
        // Missing columns repeat the last.
        let mut columns = [bits; 16];
        for (index, column) in columns.iter_mut().enumerate().take(lanes) {
            *column = &bits[x.position(0, (first + index).min(x.columns - 1))..][..x.rows];
        }
        let mut top = 0;
        while top < x.rows {
            // The last square overlaps the one before it.
            top = top.min(x.rows - lanes);
            let mut square = [I::F32::filled(isa, 0.0); 16];
            for (register, column) in square.iter_mut().zip(columns).take(lanes) {
                if top.is_multiple_of(32) {
                    prefetch_far(
                        column.as_ptr().wrapping_add(top).wrapping_offset(lanes as isize * x.column_stride),
                    );
                }
                *register = isa.load_halves::<IS_BF16>(&column[top..top + lanes]);
            }
            for (row, register) in transposed(square).iter().enumerate().take(lanes) {
                register.store(&mut panel[(top + row) * width..][..lanes]);
            }
            top += lanes;
        }
    }
}

/// Converts long pieces of each row at a time, straight into the panel if there is only one.
fn convert_rows<T: Lane>(x: Matrix<'_>, width: usize, panels: &mut [T]) {
    let convert = |x: Matrix<'_>, row: usize, output: &mut Output<'_>| {
        let (run, size) = (x.values.part(x.position(row, 0), x.columns), x.values.dtype().element_size());
        let ahead = x.row_stride.wrapping_mul(AHEAD * size as isize);
        prefetch(run.as_ptr().wrapping_offset(ahead), x.columns * size);
        convert::append(run, output);
    };
    if x.columns <= width {
        for (row, slots) in panels.chunks_mut(width).take(x.rows).enumerate() {
            Output::overwrite(&mut slots[..x.columns], |output| convert(x, row, output));
        }
        return;
    }
    let (mut scratch, capacity) = (Scratch::new(T::DTYPE), Scratch::BYTES / size_of::<T>());
    let panel_len = x.rows * width;
    for (x, panels) in each_panel(x, capacity / width * width, panels) {
        let height = capacity / x.columns;
        for first in (0..x.rows).step_by(height) {
            let rows = first..x.rows.min(first + height);
            let converted = scratch.refill(rows.len() * x.columns, |output| {
                rows.clone().for_each(|row| convert(x, row, output));
            });
            let converted = Matrix::row_major(converted, rows.len(), x.columns);
            copy_rows(converted, width, panel_len, &mut panels[first * width..]);
        }
    }
}

/// Copies contiguous rows of `T` into panels that start `panel_len` apart.
fn copy_rows<T: Lane>(x: Matrix<'_>, width: usize, panel_len: usize, panels: &mut [T]) {
    #[inline(always)]
    fn on<T: Lane, I: Isa>(isa: I, x: Matrix<'_>, width: usize, panel_len: usize, panels: &mut [T]) {
        let (values, lanes) = (x.values.get::<T>(), Native::<T, I>::LEN);
        // A row that is shorter than a register takes what follows it as its padding.
        let mut done = 0;
        while width == lanes && x.columns <= lanes && done < x.rows {
            let Some(register) = values[x.position(done, 0)..].get(..lanes) else { break };
            Native::<T, I>::load(isa, register).store(&mut panels[done * lanes..][..lanes]);
            done += 1;
        }
        for row in done..x.rows {
            let line = &values[x.position(row, 0)..][..x.columns];
            // No processor foresees so many short runs.
            if x.row_stride.unsigned_abs() > x.columns {
                prefetch(line.as_ptr().wrapping_offset(x.row_stride.wrapping_mul(AHEAD)), x.columns);
            }
            let (mut first, mut place) = (0, row * width);
            while first < x.columns {
                let piece = &line[first..x.columns.min(first + width)];
                let slots = &mut panels[place..][..piece.len()];
                let registers = piece.chunks_exact(lanes);
                if let tail @ [_, ..] = registers.remainder() {
                    slots[piece.len() - tail.len()..].copy_from_slice(tail);
                }
                for (register, slots) in registers.zip(slots.chunks_exact_mut(lanes)) {
                    Native::<T, I>::load(isa, register).store(slots);
                }
                (first, place) = (first + width, place + panel_len);
            }
        }
    }
    dispatch!(isa => on::<T, _>(isa, x, width, panel_len, panels));
}
