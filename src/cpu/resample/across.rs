//! Resizing along rows: a pixel at a time, or a strip of rows at a time. The two give the same bits.

use super::registers::{Aligned, LANES, Source, lanes, load_padded, transposed, weighted_sum};
use crate::backend::resample::taps::Taps;
use crate::cpu::machine::isa::dispatch;
use crate::cpu::machine::prefetch::prefetch_near;
use crate::math::{Isa, Lane, Native, Pair, Register, Vector};

/// The most rows that are resized together.
pub(super) const STRIP: usize = 2 * LANES;

/// The most columns that one transpose takes.
const BLOCK: usize = 4 * LANES;

/// How many bytes ahead each row of a strip is prefetched. The processor does not follow so many rows by itself.
const AHEAD: usize = 192;

/// The resizing of rows of `pixels` times `channels` elements.
pub(super) struct Across<T> {
    taps: Taps<T>,
    pixels: usize,
    channels: usize,
    /// How many columns of a strip are kept: a power of two.
    window: usize,
}

/// Some rows that start at `starts` in `values`, and where their results go in `results`. Each row of results is followed
/// by room for a register.
pub(super) struct Rows<'a, S: Source> {
    pub(super) values: &'a [S],
    pub(super) starts: &'a [usize],
    pub(super) results: &'a mut [S::Lane],
    pub(super) places: &'a [usize],
}

impl<T: Lane> Across<T> {
    pub(super) fn new<S: Source>(taps: Taps<T>, pixels: usize, channels: usize) -> Self {
        let window = (taps.reach() * channels + S::PACKED * LANES).next_power_of_two();
        Self { taps, pixels, channels, window }
    }

    /// How many rows are best resized together.
    pub(super) fn batch(&self) -> usize {
        if self.channels < LANES { STRIP } else { 1 }
    }

    pub(super) fn taps_in_a_row(&self) -> usize {
        self.taps.weights.len() * self.channels
    }

    /// `scratch` is kept from one call to the next.
    pub(super) fn run<S: Source<Lane = T>>(&self, rows: Rows<'_, S>, scratch: &mut Option<Aligned<T>>) {
        // Estimates, in cycles.
        let (results, taps) = (self.taps.runs.len(), self.taps.weights.len());
        let by_pixels = rows.starts.len() * (2 * taps + 6 * results);
        let in_a_strip = self.channels * (16 / S::PACKED * self.pixels + 16 * results + 2 * taps);
        if self.channels >= LANES || by_pixels < in_a_strip {
            return dispatch!(isa => self.each_pixel(isa, rows));
        }
        let columns = scratch.get_or_insert_with(|| Aligned::new(self.window * STRIP)).get();
        dispatch!(isa => {
            let height = 2 * lanes::<T, _>(isa);
            for (starts, places) in rows.starts.chunks(height).zip(rows.places.chunks(height)) {
                self.strip(isa, Rows { values: rows.values, starts, results: &mut *rows.results, places }, columns);
            }
        });
    }

    /// Gives each channel a lane. What the spare lanes store is overwritten by the next pixel.
    #[inline(always)]
    fn each_pixel<S: Source<Lane = T>, I: Isa>(&self, isa: I, rows: Rows<'_, S>) {
        let (lanes, channels, zero) =
            (lanes::<T, I>(isa), self.channels, Native::<T, I>::filled(isa, T::default()));
        let (runs, all_weights, Rows { values, starts, results, places }) =
            (&self.taps.runs[..], &self.taps.weights[..], rows);
        for (&start, &place) in starts.iter().zip(places) {
            let mut place = place;
            for run in runs {
                let (weights, mut first) = (&all_weights[run.weights()], 0);
                while first < channels {
                    let mut at = start + run.start * channels + first;
                    let sum = weighted_sum(
                        zero,
                        weights,
                        #[inline(always)]
                        || {
                            at += channels;
                            load_padded(isa, values, at - channels)
                        },
                    );
                    sum.store(&mut results[place + first..][..lanes]);
                    first += lanes;
                }
                place += channels;
            }
        }
    }

    /// Gives each row a lane of two registers. Columns are transposed into the ring `columns` as the taps reach them.
    #[inline(always)]
    fn strip<S: Source<Lane = T>, I: Isa>(&self, isa: I, rows: Rows<'_, S>, columns: &mut [T]) {
        let (lanes, channels, zero) =
            (lanes::<T, I>(isa), self.channels, Native::<T, I>::filled(isa, T::default()));
        let (height, block) = (2 * lanes, S::PACKED * lanes);
        let (columns, wrap) = (&mut columns[..self.window * height], self.window * height - height);
        let mut starts = [rows.starts[0]; STRIP];
        starts[..rows.starts.len()].copy_from_slice(rows.starts);
        let room = rows.values.len() - rows.starts.iter().max().unwrap_or(&0);
        let (mut sums, mut loaded, mut done) = ([[zero; LANES]; 2], 0, 0);
        let total = self.taps.runs.len() * channels;
        for run in &self.taps.runs {
            while loaded < run.end() * channels {
                let padded;
                let (values, starts) = if loaded + block <= room {
                    (&rows.values[loaded..], &starts)
                } else {
                    padded = padded_block(&rows.values[loaded..], &starts);
                    (padded.0.as_flattened(), &padded.1)
                };
                transpose_block(
                    isa,
                    values,
                    starts,
                    &mut columns[(loaded * height) & wrap..][..block * height],
                );
                loaded += block;
            }
            let weights = &self.taps.weights[run.weights()];
            for first in run.start * channels..(run.start + 1) * channels {
                let (mut at, step) = (first * height, channels * height);
                let sum = weighted_sum(
                    Pair(zero, zero),
                    weights,
                    #[inline(always)]
                    || {
                        let column = at & wrap;
                        at += step;
                        Pair::load(isa, &columns[column..column + height])
                    },
                );
                (sums[0][done % lanes], sums[1][done % lanes]) = (sum.0, sum.1);
                done += 1;
                if done % lanes == 0 || done == total {
                    let column = (done - 1) / lanes * lanes;
                    for (&square, places) in sums.iter().zip(rows.places.chunks(lanes)) {
                        let square = transposed(square);
                        for row in 0..lanes {
                            if let Some(place) = places.get(row) {
                                square[row].store(&mut rows.results[place + column..][..lanes]);
                            }
                        }
                    }
                }
            }
        }
    }
}

/// A copy of the start of each row, for the end of the buffer, where a whole register cannot be read; and where those start.
#[cold]
fn padded_block<S: Source>(values: &[S], starts: &[usize; STRIP]) -> ([[S; BLOCK]; STRIP], [usize; STRIP]) {
    let mut rows = [[S::default(); BLOCK]; STRIP];
    for (row, &start) in rows.iter_mut().zip(starts) {
        let len = BLOCK.min(values.len() - start);
        row[..len].copy_from_slice(&values[start..][..len]);
    }
    (rows, std::array::from_fn(|row| row * BLOCK))
}

/// Reads one register from each row, and writes the columns that it holds. Bytes are transposed four to a lane.
#[inline(always)]
fn transpose_block<S: Source, I: Isa>(
    isa: I,
    values: &[S],
    starts: &[usize; STRIP],
    columns: &mut [S::Lane],
) {
    let lanes = lanes::<S::Lane, I>(isa);
    for half in 0..2 {
        let mut square = [Native::<S::Lane, I>::filled(isa, Default::default()); LANES];
        for row in 0..lanes {
            let elements = &values[starts[half * lanes + row]..][..S::PACKED * lanes];
            prefetch_near(elements.as_ptr().wrapping_byte_add(AHEAD));
            square[row] = S::load_packed(isa, elements);
        }
        let square = transposed(square);
        for word in 0..lanes {
            for which in 0..S::PACKED {
                let column = word * S::PACKED + which;
                S::unpack(square[word], which).store(&mut columns[(2 * column + half) * lanes..][..lanes]);
            }
        }
    }
}
