//! Cutting a copy into planes, and choosing their kernel. All strides and positions are in bytes.

use fearless_simd::prelude::*;
use fearless_simd::{Bytes as _, u8x32, u32x8, u64x4};

use super::bytes::{Bytes, LONG_RUN, Plain, with_piece};
use super::shuffle::Shuffle;
use super::transpose;
use crate::cpu::machine::isa::{dispatch_256, has_byte_shuffle, vectorized};
use crate::storage::nest::{Axes, Axis, Position, Positions, volume};

/// A line with fewer items than this does not repay a loop of its own.
const SHORT: usize = 16;

/// Fewer items than this do not repay planning a shuffle.
const FEW: usize = 128;

/// Rows and columns of items. An item is an element, or a run of them that is contiguous on both sides.
#[derive(Clone, Copy)]
pub(super) struct Plane {
    pub(super) item: usize,
    pub(super) rows: Axis,
    pub(super) columns: Axis,
}

/// Copies the elements of `size` bytes along `axes`.
pub(super) fn copy(bytes: &mut Bytes<'_>, size: usize, mut axes: Axes, origin: Position) {
    let item = match axes.last() {
        Some(run) if run.strides[..2] == [size as isize; 2] => axes.pop().map_or(size, |run| run.len * size),
        _ => size,
    };
    let is_many = volume(&axes) >= FEW;
    let columns = axes.pop().unwrap_or(Axis::UNIT);
    let rows = row_axis(&axes, columns, item).map_or(Axis::UNIT, |axis| axes.remove(axis));
    let (plane, corners) = (Plane { item, rows, columns }, Positions::all(&axes, origin));
    if columns.strides[..2] == [0, item as isize] && 16usize.is_multiple_of(item) && columns.len * item >= 64
    {
        corners.for_each(|at| plane.fill(bytes, at));
    } else if transpose::takes(plane) {
        corners.for_each(|at| transpose::copy(bytes, plane, at));
    } else if let Some(line) = line_kernel(plane) {
        corners.for_each(|at| (0..rows.len).for_each(|row| line(bytes, columns, rows.advance(at, row))));
    } else if let Some(shuffle) = is_many.then(|| Shuffle::of_rows(plane)).flatten() {
        corners.for_each(|at| shuffle.copy(bytes, at));
    } else if let Some(shuffle) = (is_many && columns.len >= SHORT).then(|| Shuffle::of_line(plane)).flatten()
    {
        corners.for_each(|at| (0..rows.len).for_each(|row| shuffle.copy(bytes, rows.advance(at, row))));
    } else {
        corners.for_each(|at| plane.copy_singly(bytes, at));
    }
}

/// The axis that makes the best plane with `columns`.
fn row_axis(outer: &[Axis], columns: Axis, item: usize) -> Option<usize> {
    let last = outer.len().checked_sub(1)?;
    match outer.iter().rposition(|axis| axis.strides[0] == item as isize && axis.len >= 4) {
        Some(contiguous) if item < LONG_RUN => Some(contiguous),
        _ if outer[last].len * columns.len * item >= 256 => Some(last),
        _ => (0..=last).max_by_key(|&axis| outer[axis].len),
    }
}

impl Plane {
    /// Copies one item at a time. Where the inner loop crosses cache lines, it takes a block at a time.
    pub(super) fn copy_singly(self, bytes: &mut Bytes<'_>, origin: Position) {
        let Self { item, rows, columns } = self;
        let (outer, inner, block) = if item >= LONG_RUN {
            (rows, columns, columns.len)
        } else if columns.len < SHORT && rows.len > columns.len {
            (columns, rows, 128)
        } else if rows.len >= 8 && rows.strides[0].unsigned_abs() < columns.strides[0].unsigned_abs() {
            (rows, columns, 64)
        } else {
            (rows, columns, if rows.len < 8 { 1024 } else { columns.len })
        };
        let line: fn(&mut Bytes<'_>, usize, Axis, Position) = match item {
            LONG_RUN.. => long_items,
            _ if item.is_power_of_two() => with_piece!(item, P => whole_items::<P>),
            _ => with_piece!(item, P => odd_items::<P>),
        };
        for first in (0..inner.len).step_by(block.max(1)) {
            let (corner, along) =
                (inner.advance(origin, first), inner.with_len(block.min(inner.len - first)));
            (0..outer.len).for_each(|index| line(bytes, item, along, outer.advance(corner, index)));
        }
    }

    /// Fills each row, of 64 bytes or more, with one item whose size divides 16.
    fn fill(self, bytes: &mut Bytes<'_>, origin: Position) {
        let (Self { item, rows, columns }, Bytes { source, target }) = (self, bytes);
        vectorized::<256, _>(
            #[inline(always)]
            || {
                for row in 0..rows.len {
                    let [from, to, _] = rows.advance(origin, row);
                    let pattern = match item {
                        1 => repeated::<1>(&source[from..]),
                        2 => repeated::<2>(&source[from..]),
                        4 => repeated::<4>(&source[from..]),
                        8 => repeated::<8>(&source[from..]),
                        _ => repeated::<16>(&source[from..]),
                    };
                    let row = &mut target[to..][..columns.len * item];
                    for piece in row.as_chunks_mut::<64>().0 {
                        piece.write_copy_of_slice(&pattern);
                    }
                    row[columns.len * item - 64..].write_copy_of_slice(&pattern);
                }
            },
        );
    }
}

/// The kernel for a long line of items that are reversed, or of wide ones that lie a few apart.
fn line_kernel(Plane { item, columns, .. }: Plane) -> Option<fn(&mut Bytes<'_>, Axis, Position)> {
    if columns.len < 4 * SHORT || columns.strides[1] != item as isize {
        return None;
    }
    match (item, columns.strides[0]) {
        (1, -1) if has_byte_shuffle() => Some(in_registers::<u8, 32, -1, 1>),
        (2, -2) => Some(in_registers::<u16, 16, -1, 1>),
        (4, 12) => Some(in_registers::<u32, 8, 3, 3>),
        (4, 16) => Some(unzipped::<4, 4>),
        (4, -4) => Some(in_registers::<u32, 8, -1, 1>),
        (4, 8) => Some(unzipped::<4, 2>),
        (8, -8) => Some(in_registers::<u64, 4, -1, 1>),
        (8, 16) => Some(unzipped::<8, 2>),
        _ => None,
    }
}

/// Copies `N` items at a time, which lie `STEP` items apart in the source, and so in `READS` registers.
fn in_registers<T: Plain, const N: usize, const STEP: isize, const READS: usize>(
    bytes: &mut Bytes<'_>,
    line: Axis,
    origin: Position,
) {
    let size = size_of::<T>();
    // The last register read reaches past its own last item, so one item is always left over.
    let groups = Axis { len: (line.len - 1) / N, strides: line.strides.map(|stride| stride * N as isize) };
    let [from, to, _] = origin;
    vectorized::<256, _>(
        #[inline(always)]
        || {
            let windows =
                std::array::from_fn(|k| if STEP < 0 { from - (N - 1) * size } else { from + k * N * size });
            bytes.stream::<T, N, READS>(
                groups,
                windows,
                to,
                #[inline(always)]
                |windows| {
                    let mut register = windows[0];
                    for k in 0..N {
                        register[k] = if STEP < 0 {
                            windows[0][N - 1 - k]
                        } else {
                            windows[READS * k / N][READS * k % N]
                        };
                    }
                    register
                },
            );
        },
    );
    let ([from, to, _], rest) =
        (line.advance(origin, groups.len * N), line.with_len(line.len - groups.len * N));
    bytes.walk::<T, 1, 1, 1>(rest, [from], [to], |item| item);
}

/// As [`in_registers`], for every second or fourth item of `ITEM` bytes. Left to itself, the compiler reads those in
/// pieces, to skip the bytes after the last item.
fn unzipped<const ITEM: usize, const STEP: usize>(bytes: &mut Bytes<'_>, line: Axis, origin: Position) {
    #[inline(always)]
    fn evens<const ITEM: usize, S: Simd>(a: u8x32<S>, b: u8x32<S>) -> u8x32<S> {
        if ITEM == 4 {
            a.bitcast::<u32x8<S>>().unzip_low(b.bitcast::<u32x8<S>>()).bitcast()
        } else {
            a.bitcast::<u64x4<S>>().unzip_low(b.bitcast::<u64x4<S>>()).bitcast()
        }
    }
    let (count, [from, to, _]) = (32 / ITEM, origin);
    let groups =
        Axis { len: (line.len - 1) / count, strides: line.strides.map(|stride| stride * count as isize) };
    dispatch_256!(simd => bytes.stream::<u8, 32, STEP>(
        groups,
        std::array::from_fn(|k| from + 32 * k),
        to,
        #[inline(always)]
        |windows| {
            let [a, b, c, d] = [0, 1, STEP - 2, STEP - 1].map(#[inline(always)] |k| u8x32::load_array(simd, windows[k]));
            let first = evens::<ITEM, _>(a, b);
            if STEP == 2 { first } else { evens::<ITEM, _>(first, evens::<ITEM, _>(c, d)) }.into()
        },
    ));
    let done = groups.len * count;
    whole_items::<ITEM>(bytes, ITEM, line.with_len(line.len - done), line.advance(origin, done));
}

/// The first `N` bytes, over and over.
#[inline(always)]
fn repeated<const N: usize>(bytes: &[u8]) -> [u8; 64] {
    let mut pattern = [0; 64];
    pattern.as_chunks_mut::<N>().0.fill(*bytes.first_chunk().expect("the item lies within the source"));
    pattern
}

fn whole_items<const P: usize>(bytes: &mut Bytes<'_>, _: usize, along: Axis, [from, to, _]: Position) {
    bytes.walk::<u8, P, 1, 1>(along, [from], [to], |pieces| pieces);
}

/// Each item is two pieces that overlap.
fn odd_items<const P: usize>(bytes: &mut Bytes<'_>, item: usize, along: Axis, [from, to, _]: Position) {
    bytes.walk::<u8, P, 2, 2>(along, [from, from + item - P], [to, to + item - P], |pieces| pieces);
}

fn long_items(bytes: &mut Bytes<'_>, item: usize, along: Axis, origin: Position) {
    for [from, to, _] in (0..along.len).map(|index| along.advance(origin, index)) {
        bytes.target[to..][..item].write_copy_of_slice(&bytes.source[from..][..item]);
    }
}
