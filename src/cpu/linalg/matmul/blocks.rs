//! Products of `f32` or `f64`, cut into blocks that fit the caches.
//!
//! A block of the right-hand side is packed into panels, and stays in the second-level cache while all the
//! rows of the left pass over it. Only the blocks' depth affects the order of a sum, and it depends on shapes
//! and layouts alone, so threads may divide the result as suits them.
#![allow(unsafe_code)]

use std::ops::Range;

use super::matrix::Matrix;
use super::strip::{self, HEIGHT, Operands};
use crate::cpu::machine::isa::{choose, dispatch};
use crate::cpu::machine::prefetch::prefetch;
use crate::cpu::machine::threads;
use crate::cpu::traversal::reader::Block;
use crate::cpu::traversal::strided::{self, Carrier};
use crate::dtype::with_dtype;
use crate::error::Result;
use crate::math::{Isa, Lane, Native, Register, Vector};
use crate::storage::nest::Axis;
use crate::storage::{Output, Scratch, Slice};

/// The most terms of each sum in a block. Deeper blocks would be too narrow to repay reading the left's rows.
const DEPTH: usize = 512;

/// The most rows for which the right-hand side is read too few times to repay packing.
const FEW_ROWS: usize = 2 * HEIGHT;

/// The rows of a transposed left-hand side that are packed at a time.
const BAND: usize = 8 * HEIGHT;

/// A right-hand side that spans no more than the first-level cache is read where it lies.
const NEAR_BYTES: usize = 32 << 10;

/// The loops of one dtype and instruction set.
#[derive(Clone, Copy)]
struct Kernel {
    lanes: usize,
    /// The columns of a panel.
    width: usize,
    /// The most that a packed block takes: about half of the second-level cache.
    block_bytes: usize,
}

impl Kernel {
    fn of<T: Lane, I: Isa>(_: I) -> Self {
        let lanes = Native::<T, I>::LEN;
        let block_bytes = if lanes * size_of::<T>() == 64 { 512 << 10 } else { 256 << 10 };
        Self { lanes, width: strip::panel_registers::<I>() * lanes, block_bytes }
    }
}

/// The length of the fewest nearly equal parts of `len`, multiples of `unit`, that are at most about `most`.
fn part_len(len: usize, most: usize, unit: usize) -> usize {
    if len <= most { len } else { len.div_ceil(len.div_ceil(most)).next_multiple_of(unit) }
}

pub(super) fn product(a: Matrix<'_>, b: Matrix<'_>, output: &mut Output<'_>) -> Result<()> {
    with_dtype!(a.values.dtype(), T in [F32 F64] => multiply::<T>(a, b, output))
}

fn multiply<T: Lane>(a: Matrix<'_>, b: Matrix<'_>, output: &mut Output<'_>) -> Result<()> {
    let (m, k, n) = (a.rows, a.columns, b.columns);
    assert!(k == b.rows && m > 0 && k > 0 && n > 0);
    let kernel = choose!(isa => Kernel::of::<T, _>(isa));
    let streams = b.column_stride == 1 && m <= FEW_ROWS && k * n * size_of::<T>() > Scratch::BYTES;
    let (depth, most_width) = if streams {
        // A few long rows at a time, which the processor's prefetcher follows.
        ((Scratch::BYTES / size_of::<T>() / n).clamp(16, DEPTH), 4096)
    } else {
        let depth = part_len(k, if a.column_stride == 1 { DEPTH } else { DEPTH / 2 }, 16);
        (depth, (kernel.block_bytes / size_of::<T>() / depth).min(2048))
    };
    let threads = threads::threads_for(super::work(a, b));
    // Cutting the columns repeats no packing, so the rows are cut only if that gives too few parts.
    let parts = if threads > 1 { 2 * threads } else { 1 };
    let width = part_len(n, most_width.min(n.div_ceil(parts)).max(kernel.width), kernel.width);
    let across = n.div_ceil(width);
    let height = part_len(m, m.div_ceil(parts.div_ceil(across)).max(BAND), HEIGHT);
    let (count, len) = (m.div_ceil(height) * across, m.checked_mul(n).expect("the shape has been counted"));
    let mut outcome = Ok(());
    let fill = |start: *mut T| {
        let job = Job { a, b, kernel, depth, streams, results: start };
        outcome = threads::try_for_each(0..count, threads, &|index| {
            let (row, column) = (index / across * height, index % across * width);
            // SAFETY: the parts lie within the `m` by `n` results, and no two overlap.
            unsafe { job.part(row..m.min(row + height), column..n.min(column + width)) }
        });
        outcome.is_ok()
    };
    // SAFETY: the parts cover the results, and each that succeeds has written all of its own.
    unsafe { output.writer().extend_raw(len, fill) };
    outcome
}

struct Job<'a, T> {
    a: Matrix<'a>,
    b: Matrix<'a>,
    kernel: Kernel,
    /// The terms of each sum that one block holds.
    depth: usize,
    /// Whether `b` is read where it lies, however large.
    streams: bool,
    results: *mut T,
}

// SAFETY: the pointer is used only by `part`, whose callers keep their elements apart.
unsafe impl<T: Send> Sync for Job<'_, T> {}

impl<T: Lane> Job<'_, T> {
    /// Writes some rows and columns of the product.
    ///
    /// # Safety
    ///
    /// `results` has room for the product in row-major order, and nothing else uses this part of it.
    unsafe fn part(&self, rows: Range<usize>, columns: Range<usize>) -> Result<()> {
        let Kernel { lanes, width, .. } = self.kernel;
        let ragged = columns.len() % lanes;
        if self.streams && ragged != 0 && columns.len() > lanes {
            let middle = columns.end - ragged;
            // SAFETY: the two halves make up this part.
            return unsafe {
                self.part(rows.clone(), columns.start..middle).and(self.part(rows, middle..columns.end))
            };
        }
        let results = self.results.wrapping_add(rows.start * self.b.columns + columns.start);
        let (a, b) = (self.a.with_rows(rows), self.b.with_columns(columns));
        let near = b.rows * b.row_stride.unsigned_abs() * size_of::<T>() <= NEAR_BYTES;
        let packs_right = b.column_stride != 1 || ragged != 0 || !(self.streams || near);
        // Rows that lie across the cache lines are copied a band at a time, unless each is read just once.
        let packs_left = a.column_stride.unsigned_abs() > 4 * BAND && b.columns > width;
        let (depth, width) = (self.depth.min(b.rows), width.min(b.columns.next_multiple_of(lanes)));
        let right_len = if packs_right { depth * b.columns.next_multiple_of(width) } else { 0 };
        let height = if packs_left { BAND } else { a.rows };
        with_room::<T>(right_len + if packs_left { depth * BAND } else { 0 }, |room| {
            let (right_room, left_room) = room.split_at_mut(right_len);
            for first in (0..b.rows).step_by(depth) {
                let terms = first..b.rows.min(first + depth);
                let (a, b) = (a.with_columns(terms.clone()), b.with_rows(terms));
                let (right, right_strides) = if packs_right {
                    pack(b, width, right_room);
                    (right_room.as_ptr(), [(b.rows * width) as isize, width as isize])
                } else {
                    (first_element(b), [width as isize, b.row_stride])
                };
                for row in (0..a.rows).step_by(height) {
                    let mut a = a.with_rows(row..a.rows.min(row + height));
                    if packs_left {
                        pack(a, a.columns, left_room);
                        a = Matrix::row_major(Slice::new(left_room), a.rows, a.columns);
                    }
                    let operands = Operands {
                        rows: a.rows,
                        depth: b.rows,
                        columns: b.columns,
                        left: first_element(a),
                        left_strides: [a.row_stride, a.column_stride],
                        right,
                        right_strides,
                        results: results.wrapping_add(row * self.b.columns),
                        results_stride: self.b.columns,
                        adds: first > 0,
                    };
                    // SAFETY: `first_element` has checked what is read in place, and then the columns fill
                    // whole registers; packed panels are padded to them. The results are in this part, and the
                    // first block has initialised them for the others.
                    choose!(isa => unsafe { strip::multiply(isa, &operands) });
                }
            }
        })
    }
}

/// Lends `len` elements, from the stack if they fit.
fn with_room<T: Lane>(len: usize, visit: impl FnOnce(&mut [T])) -> Result<()> {
    if len * size_of::<T>() <= Scratch::BYTES {
        visit(Scratch::new(T::DTYPE).slots(len));
        return Ok(());
    }
    let mut visit = Some(visit);
    Block::new(T::DTYPE, len, &mut |room| {
        visit.take().into_iter().for_each(|visit| visit(room.writer().slots(len)));
        Ok(())
    })
    .map(drop)
}

/// Copies `x` as panels: row-major matrices, `width` wide. The padding of the last keeps whatever it held.
fn pack<T: Lane>(x: Matrix<'_>, width: usize, room: &mut [T]) {
    fn pack_as<U: Carrier>(x: Matrix<'_>, width: usize, room: &mut [U]) {
        for (first, panel) in (0..x.columns).step_by(width).zip(room.chunks_mut(x.rows * width)) {
            let rows = Axis { len: x.rows, strides: [x.row_stride, width as isize, 0] };
            let columns = Axis { len: width.min(x.columns - first), strides: [x.column_stride, 1, 0] };
            strided::copy(x.values.get(), panel, &[rows, columns], [x.position(0, first), 0, 0]);
        }
    }
    if x.column_stride == 1 {
        return dispatch!(isa => copy_rows::<T, _>(isa, x, width, room));
    }
    let len = room.len();
    Output::overwrite(room, |room| {
        with_dtype!(T::DTYPE.carrier(), U in [U32 U64] => pack_as::<U>(x, width, room.writer().slots(len)));
    });
}

/// As [`pack`], if the rows are contiguous. `width` is a whole number of registers.
#[inline(always)]
fn copy_rows<T: Lane, I: Isa>(isa: I, x: Matrix<'_>, width: usize, room: &mut [T]) {
    let (values, lanes) = (x.values.get::<T>(), Native::<T, I>::LEN);
    for row in 0..x.rows {
        let line = &values[x.position(row, 0)..][..x.columns];
        // No processor foresees so many short runs.
        if x.row_stride.unsigned_abs() > x.columns {
            prefetch(line.as_ptr().wrapping_offset(x.row_stride.wrapping_mul(8)), x.columns);
        }
        let (mut first, mut place) = (0, row * width);
        while first < x.columns {
            let (piece, slots) = (&line[first..x.columns.min(first + width)], &mut room[place..][..width]);
            let registers = piece.chunks_exact(lanes);
            if let tail @ [_, ..] = registers.remainder() {
                Native::<T, I>::load_first(isa, tail).store(&mut slots[piece.len() - tail.len()..][..lanes]);
            }
            for (register, slots) in registers.zip(slots.chunks_exact_mut(lanes)) {
                Native::<T, I>::load(isa, register).store(slots);
            }
            (first, place) = (first + width, place + x.rows * width);
        }
    }
}

/// A pointer to element `[0, 0]` that may reach all the others. Panics if any lies outside the buffer.
fn first_element<T: Lane>(x: Matrix<'_>) -> *const T {
    let values = x.values.get::<T>();
    let [down, across] = [(x.rows, x.row_stride), (x.columns, x.column_stride)]
        .map(|(len, stride)| (len as i128 - 1) * stride as i128);
    let (low, high) = (down.min(0) + across.min(0), down.max(0) + across.max(0));
    assert!(x.offset as i128 + low >= 0 && x.offset as i128 + high < values.len() as i128);
    values.as_ptr().wrapping_add(x.offset)
}
