//! Resizing by weights, in one pass over memory.
//!
//! Each row that is needed is resized once, into a ring that stays in the cache. A row of results is then a weighted sum
//! of rows of the ring. This is PyTorch's order, and usually Pillow's. Bytes are rounded between the two steps, as in both.

use std::ops::Range;

use num_traits::Float;

use super::across::{Across, Rows};
use super::planes::Planes;
use super::registers::{Aligned, LANES, Source, lanes, weighted_sum};
use super::strips::STRIP;
use crate::backend::resample::taps::Taps;
use crate::backend::resample::{Direction, Filter, Resizing};
use crate::cpu::machine::isa::dispatch;
use crate::cpu::machine::threads::Units;
use crate::cpu::traversal::convert;
use crate::dtype::{DType, Element, with_dtype};
use crate::error::Result;
use crate::math::{Lane, Native, Pair, Register, Vector};
use crate::storage::{Output, Slice};

/// How many results are gathered before they are converted to their dtype.
const STAGED: usize = 1024;

/// The dtype in which an operand is read.
pub(super) fn source_dtype(dtype: DType) -> DType {
    match dtype {
        DType::U8 => dtype,
        DType::I8 | DType::I16 | DType::U16 | DType::F16 | DType::BF16 | DType::F32 => DType::F32,
        _ => DType::F64,
    }
}

pub(super) fn append(
    planes: &Planes,
    of: &Resizing,
    direction: Direction,
    output: &mut Output<'_>,
) -> Result<()> {
    let taps = [of.taps(0, direction)?, of.taps(1, direction)?];
    let rounds_between = planes.x.dtype == DType::U8 && of.method.filter != Filter::Area;
    with_dtype!(planes.x.dtype, S in [U8 F32 F64] => {
        let job = Job::<S>::new(planes, taps, rounds_between);
        let count = planes.count * job.down.runs.len();
        let in_a_plane = job.used.len() * (job.across.taps_in_a_row() + planes.pixels * planes.channels)
            + job.down.weights.len() * job.len;
        Units { count, len: job.len, work: planes.count.saturating_mul(in_a_plane) / 2 }.fill(output, &|rows, output| {
            job.append(rows, output);
            Ok(())
        })
    })
}

struct Job<'a, S: Source> {
    planes: &'a Planes,
    across: Across<S::Lane>,
    /// The rows of a plane that have any weight.
    used: Vec<usize>,
    /// Its runs count only those rows.
    down: Taps<S::Lane>,
    /// The elements in a row of results.
    len: usize,
    rounds_between: bool,
}

impl<'a, S: Source<Lane: Float>> Job<'a, S> {
    fn new(planes: &'a Planes, [mut down, across]: [Taps; 2], rounds_between: bool) -> Self {
        let mut runs: Vec<_> = down.runs.iter().map(|run| run.start..run.end()).collect();
        runs.sort_by_key(|run| run.start);
        let mut used: Vec<usize> = Vec::new();
        for run in runs {
            used.extend(used.last().map_or(0, |last| last + 1).max(run.start)..run.end);
        }
        if used.len() < planes.rows {
            down.runs.iter_mut().for_each(|run| run.start = used.partition_point(|&row| row < run.start));
        }
        let len = across.runs.len() * planes.channels;
        let weight = |weight| Lane::narrow(if rounds_between { fixed_point(weight) } else { weight });
        let across = Across::new::<S>(across.convert(weight), planes.pixels, planes.channels);
        Self { planes, across, used, down: down.convert(weight), len, rounds_between }
    }

    /// The rows that a range of the rows of results needs. Both are counted through all the planes.
    fn needed(&self, rows: &Range<usize>) -> Range<usize> {
        let (runs, last) = (&self.down.runs, rows.end - 1);
        let start = runs[rows.start % runs.len()..].iter().map(|run| run.start).min().unwrap_or(0);
        let end = runs[..=last % runs.len()].iter().map(|run| run.end()).max().unwrap_or(0);
        rows.start / runs.len() * self.used.len() + start..last / runs.len() * self.used.len() + end
    }

    fn append(&self, rows: Range<usize>, output: &mut Output<'_>) {
        let (needed, batch, runs) = (self.needed(&rows), self.across.batch(), &self.down.runs);
        let mut ring =
            Ring::new((self.down.reach() + batch).min(needed.len()).max(1), self.len, needed.start);
        let (mut stage, mut scratch, is_direct) = (Vec::new(), None, output.dtype() == S::Lane::DTYPE);
        let most = if is_direct { usize::MAX } else { STAGED.div_ceil(self.len) };
        let (mut plane, mut row, mut left) = (rows.start / runs.len(), rows.start % runs.len(), rows.len());
        while left > 0 {
            let first = plane * self.used.len();
            while ring.end < first + runs[row].end() {
                self.load(batch.min(needed.end - ring.end), &mut ring, &mut scratch);
            }
            let count = runs[row..]
                .iter()
                .take(left.min(most))
                .take_while(|run| first + run.end() <= ring.end)
                .count();
            let mut combine =
                |output: &mut Output<'_>| ring.combine(&self.down, row..row + count, first, output);
            if is_direct {
                combine(output);
            } else {
                stage.resize(count * self.len, S::Lane::default());
                Output::overwrite(&mut stage, combine);
                if output.dtype().is_integer() {
                    round(&mut stage, f64::NEG_INFINITY..f64::INFINITY);
                }
                convert::append(Slice::new(&stage), output);
            }
            left -= count;
            (plane, row) = if row + count == runs.len() { (plane + 1, 0) } else { (plane, row + count) };
        }
    }

    /// Resizes the next `count` rows into the ring.
    fn load(&self, count: usize, ring: &mut Ring<S::Lane>, scratch: &mut Option<Aligned<S::Lane>>) {
        let (mut starts, mut places) = ([0; STRIP], [0; STRIP]);
        let (mut plane, mut row) = (ring.end / self.used.len(), ring.end % self.used.len());
        let (mut origin, mut slot) = (self.planes.plane_start(plane), ring.end % ring.capacity);
        for (start, place) in starts.iter_mut().zip(&mut places).take(count) {
            if row == self.used.len() {
                (plane, row, origin) = (plane + 1, 0, self.planes.plane_start(plane + 1));
            }
            *start = origin.wrapping_add_signed(self.used[row] as isize * self.planes.row_stride());
            *place = slot * ring.pitch;
            (row, slot) = (row + 1, if slot + 1 == ring.capacity { 0 } else { slot + 1 });
        }
        let (values, results, places) =
            (self.planes.x.buffer.as_slice::<S>(), ring.rows.get(), &places[..count]);
        self.across.run(Rows { values, starts: &starts[..count], results, places }, scratch);
        if self.rounds_between {
            places.iter().for_each(|&place| round(&mut results[place..][..ring.pitch], 0.0..255.0));
        }
        ring.end += count;
    }
}

/// The latest rows before `end`. Each is in the slot that its number gives, modulo the capacity.
struct Ring<T> {
    rows: Aligned<T>,
    capacity: usize,
    len: usize,
    /// The room for a row and one more register, in whole pairs of registers.
    pitch: usize,
    end: usize,
}

impl<T: Lane> Ring<T> {
    fn new(capacity: usize, len: usize, first: usize) -> Self {
        let pitch = (len + LANES).next_multiple_of(STRIP);
        Self { rows: Aligned::new(capacity * pitch), capacity, len, pitch, end: first }
    }

    /// Appends some rows of results of the plane that starts at row `first`.
    #[inline(never)]
    fn combine(&mut self, down: &Taps<T>, rows: Range<usize>, first: usize, output: &mut Output<'_>) {
        let (ring, pitch, len, capacity) = (&*self.rows.get(), self.pitch, self.len, self.capacity);
        dispatch!(isa => {
            let (zero, step) = (Native::<T, _>::filled(isa, T::default()), 2 * lanes::<T, _>(isa));
            let (ring, pitch, len, mut writer) = (ring, pitch, len, output.writer::<T>());
            for run in &down.runs[rows] {
                let (weights, top) = (&down.weights[run.weights()], (first + run.start) % capacity * pitch);
                let mut column = 0;
                while column < len {
                    let mut at = top + column;
                    let sum = weighted_sum(Pair(zero, zero), weights, #[inline(always)] || {
                        let here = if at >= ring.len() { at - ring.len() } else { at };
                        at = here + pitch;
                        Pair::load(isa, &ring[here..here + step])
                    });
                    if column + step <= len {
                        let results = &mut [T::default(); STRIP][..step];
                        sum.store(results);
                        writer.extend_from_slice(results);
                    } else {
                        let tail = &mut [T::default(); STRIP][..step];
                        sum.store(tail);
                        writer.extend_from_slice(&tail[..len - column]);
                    }
                    column += step;
                }
            }
        });
    }
}

/// Pillow's weights have 22 binary places, whose rounding decides which way a tie goes. Tiny weights keep their digits.
fn fixed_point(weight: f64) -> f64 {
    const ONE: f64 = (1 << 22) as f64;
    if weight.abs() < 1e-4 { weight } else { (weight * ONE + 0.5f64.copysign(weight)) as i64 as f64 / ONE }
}

/// Rounds halves up, as Pillow does, and holds the values within `limits`.
#[inline(never)]
fn round<T: Lane + Float>(values: &mut [T], limits: Range<f64>) {
    let [half, low, high] = [0.5, limits.start, limits.end].map(T::narrow);
    dispatch!(_ => {
        for value in values {
            // Adding a half first would round, for large values.
            let below = Float::floor(*value);
            let whole = if *value - below >= half { below + T::narrow(1.0) } else { below };
            let whole = if whole < low { low } else { whole };
            *value = if whole > high { high } else { whole };
        }
    });
}
