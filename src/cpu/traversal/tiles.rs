//! Turns strided operands into the contiguous slices that kernels take.
//!
//! The loops are cut into tiles. An operand that is contiguous within a tile is passed as it lies. Any other
//! is first copied to the stack, and that copy serves again for as long as the operand is broadcast. A tile
//! spans as many inner axes as fit, so short rows cost no more calls than long ones.

use super::kernel::Kernel;
use super::strided;
use crate::cpu::machine::prefetch::prefetch;
use crate::storage::nest::{Axes, Axis, Position, Positions, is_contiguous, volume};
use crate::storage::{Output, Scratch, Slice};

const CACHE_LINE: usize = 64;

/// A contiguous row of this many elements repays a kernel call of its own.
pub(crate) const LONG_ROW: usize = 256;

/// The bytes of one operand in a tile that is not transposed. All the operands' fit the first-level cache.
const TILE_BYTES: usize = 8 << 10;

/// The rows of a tile that is transposed.
const BAND_ROWS: usize = 32;

/// How many rows of such a tile ahead are prefetched.
const AHEAD: usize = 4;

/// Applies `kernel` to the elements of `buffers` along `axes`, in row-major order.
pub(crate) fn run<const N: usize>(
    buffers: &[Slice<'_>],
    axes: &[Axis<N>],
    origin: Position<N>,
    kernel: &Kernel<'_>,
    output: &mut Output<'_>,
) {
    let (row, outer) = axes.split_last().unwrap_or((const { &Axis::UNIT }, &[]));
    let count = buffers.len();
    if row.strides[..count].iter().all(|&stride| stride == 1) && (outer.is_empty() || row.len >= LONG_ROW) {
        let mut slices = [buffers[0]; N];
        for at in Positions::all(outer, origin) {
            (0..count).for_each(|k| slices[k] = buffers[k].part(at[k], row.len));
            kernel(&slices[..count], output);
        }
    } else {
        let tiler = Tiler { buffers, kernel, scratch: [const { None }; N], staged: [None; N] };
        run_staged(tiler, axes, origin, output);
    }
}

/// Gives one more operand its scratch block, so that the stack holds only as many as are needed.
#[inline(never)]
fn add_scratch<const N: usize>(
    tiler: Tiler<'_, N>,
    operand: usize,
    axes: &[Axis<N>],
    origin: Position<N>,
    output: &mut Output<'_>,
) {
    let mut scratch = Scratch::new(tiler.buffers[operand].dtype());
    let mut tiler = tiler;
    tiler.scratch[operand] = Some(&mut scratch);
    run_staged(tiler, axes, origin, output);
}

#[inline(never)]
fn run_staged<const N: usize>(
    mut tiler: Tiler<'_, N>,
    axes: &[Axis<N>],
    origin: Position<N>,
    output: &mut Output<'_>,
) {
    let buffers = tiler.buffers;
    if let Some(k) = (0..buffers.len()).find(|&k| tiler.scratch[k].is_none() && !is_contiguous(axes, k)) {
        return add_scratch(tiler, k, axes, origin, output);
    }
    let size = buffers.iter().fold(1, |size, buffer| buffer.dtype().element_size().max(size));
    let Some(across) = (0..buffers.len()).find_map(|k| transposed_axis(axes, k, size)) else {
        return tiler.band(Axis::UNIT, axes, origin, TILE_BYTES / size, std::slice::from_mut(output));
    };
    let (outer, rows, inner) = (&axes[..across], axes[across], &axes[across + 1..]);
    let (capacity, row_len) = (Scratch::BYTES / size, volume(inner));
    let height = rows.len.min(BAND_ROWS);
    if row_len * height <= capacity {
        return tiler.band(Axis::UNIT, axes, origin, capacity, std::slice::from_mut(output));
    }
    // A band of rows is written together, so that each cache line of the transposed operand is read once.
    for at in Positions::all(outer, origin) {
        for first in (0..rows.len).step_by(height) {
            let band = rows.with_len(height.min(rows.len - first));
            let filled = output.split(band.len * row_len, row_len, &mut |outputs| {
                tiler.band(band, inner, rows.advance(at, first), capacity / height, outputs);
                Ok(())
            });
            debug_assert!(filled.is_ok());
        }
    }
}

/// An outer axis along which an operand's elements share cache lines, if they lie further apart along the
/// inner axes.
fn transposed_axis<const N: usize>(axes: &[Axis<N>], operand: usize, size: usize) -> Option<usize> {
    let gap = |axis: usize| axes[axis].strides[operand].unsigned_abs();
    let inner = (1..axes.len()).rev().find(|&axis| volume(&axes[axis..]) * size >= CACHE_LINE)?;
    (0..inner)
        .filter(|&axis| (1..gap(inner).min(CACHE_LINE / size)).contains(&gap(axis)))
        .min_by_key(|&axis| gap(axis))
}

struct Tiler<'a, const N: usize> {
    buffers: &'a [Slice<'a>],
    kernel: &'a Kernel<'a>,
    scratch: [Option<&'a mut Scratch>; N],
    /// For each scratch block: the position, the number of rows and the row length of what it holds.
    staged: [Option<(usize, usize, usize)>; N],
}

impl<const N: usize> Tiler<'_, N> {
    /// Fills one output for each of `rows`, along `axes`, at most `budget` elements of a row at a time.
    fn band(
        &mut self,
        rows: Axis<N>,
        axes: &[Axis<N>],
        origin: Position<N>,
        budget: usize,
        outputs: &mut [Output<'_>],
    ) {
        // A tile takes `step` positions of the axis `cut`, and all of each axis after it.
        let cut = (0..axes.len()).find(|&axis| volume(&axes[axis + 1..]) <= budget).unwrap_or(0);
        let (along, inner_len) = (axes[cut], volume(&axes[cut + 1..]));
        let step = match budget / inner_len {
            step @ ..16 => step,
            step => step / 16 * 16,
        };
        let count = self.buffers.len();
        let mut tile = Axes::from_slice(&axes[cut..]);
        for start in Positions::all(&axes[..cut], origin) {
            let mut first = 0;
            while first < along.len {
                tile[0].len = step.min(along.len - first);
                let (at, len) = (along.advance(start, first), tile[0].len * inner_len);
                let direct: [bool; N] = std::array::from_fn(|k| k >= count || is_contiguous(&tile, k));
                (0..count).filter(|&k| !direct[k]).for_each(|k| self.stage(k, rows, &tile, at[k]));
                let mut slices = [self.buffers[0]; N];
                // Where each operand's rows lie: a slice, the first row's start, and the step to the next.
                let sources: [_; N] = std::array::from_fn(|k| match &self.scratch[k] {
                    Some(scratch) if !direct[k] => (scratch.values(), 0, len as isize),
                    _ => (self.buffers[k.min(count - 1)], at[k], rows.strides[k]),
                });
                let start =
                    |k: usize, row: usize| sources[k].1.wrapping_add_signed(row as isize * sources[k].2);
                for row in 0..outputs.len() {
                    // A band's rows are more streams than the processor follows by itself. The last rows
                    // prefetch for the next tile.
                    if rows.len > AHEAD {
                        let (ahead, skip) = if row + AHEAD < rows.len {
                            (row + AHEAD, 0)
                        } else {
                            (row + AHEAD - rows.len, len)
                        };
                        for k in (0..count).filter(|&k| direct[k]) {
                            let (values, size) = (sources[k].0, sources[k].0.dtype().element_size());
                            prefetch(
                                values.as_ptr().wrapping_add((start(k, ahead) + skip) * size),
                                len * size,
                            );
                        }
                        prefetch(
                            outputs[ahead].next_slot().as_ptr(),
                            len * outputs[ahead].dtype().element_size(),
                        );
                    }
                    (0..count).for_each(|k| slices[k] = sources[k].0.part(start(k, row), len));
                    (self.kernel)(&slices[..count], &mut outputs[row]);
                }
                first += step;
            }
        }
    }

    /// Copies an operand's tile to its scratch block, row after row, unless it is there already.
    fn stage(&mut self, operand: usize, rows: Axis<N>, tile: &[Axis<N>], at: usize) {
        let len = volume(tile);
        if self.staged[operand].is_some_and(|(held_at, held_rows, held_len)| {
            (held_at, held_rows) == (at, rows.len) && (held_len == len || held_len > len && rows.len == 1)
        }) {
            return;
        }
        self.staged[operand] = Some((at, rows.len, len));
        let mut axes = Axes::new();
        for axis in std::iter::once(&rows).chain(tile) {
            axes.push(Axis::along(axis.len, axis.strides[operand]));
        }
        let scratch = self.scratch[operand].as_mut().expect("only a strided operand is staged");
        scratch.refill(rows.len * len, |copy| strided::append(self.buffers[operand], &axes, at, copy));
    }
}
