//! Resizing along rows: a pixel at a time, or a strip of rows at a time. The two give the same bits.

use super::registers::{Aligned, LANES, Source, lanes, load_padded, weighted_sum, weighted_sums};
use super::strips::{STRIP, padded_block, store_rows, transpose_block};
use crate::backend::resample::taps::Taps;
use crate::cpu::machine::isa::dispatch;
use crate::math::{Isa, Lane, Native, Pair, Register, Vector};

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
        let columns = scratch.get_or_insert_with(|| Aligned::new((self.window + 2) * STRIP)).get();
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

    /// Gives each row a lane of two registers. Columns are transposed into the ring `columns` as the taps reach them. Its
    /// first two are repeated after its end, so that a pixel of three channels never wraps around.
    #[inline(always)]
    fn strip<S: Source<Lane = T>, I: Isa>(&self, isa: I, rows: Rows<'_, S>, columns: &mut [T]) {
        let (lanes, channels, zero) =
            (lanes::<T, I>(isa), self.channels, Native::<T, I>::filled(isa, T::default()));
        let (height, block, wrap) = (2 * lanes, S::PACKED * lanes, self.window - 1);
        let mut starts = [rows.starts[0]; STRIP];
        starts[..rows.starts.len()].copy_from_slice(rows.starts);
        let room = rows.values.len() - rows.starts.iter().max().unwrap_or(&0);
        // The results so far, of which the last `waiting` are in `sums`.
        let (mut sums, mut loaded, mut done, mut waiting) = ([Pair(zero, zero); LANES + 2], 0, 0, 0);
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
                    &mut columns[(loaded & wrap) * height..][..block * height],
                );
                if loaded & wrap == 0 {
                    columns.copy_within(..2 * height, self.window * height);
                }
                loaded += block;
            }
            let (weights, mut first) = (&self.taps.weights[run.weights()], run.start * channels);
            while first < (run.start + 1) * channels {
                let count = if channels == 3 && lanes >= 4 {
                    sums[waiting..][..3]
                        .copy_from_slice(&self.sum_columns::<3, I>(isa, columns, first, weights));
                    3
                } else {
                    sums[waiting] = self.sum_columns::<1, I>(isa, columns, first, weights)[0];
                    1
                };
                (first, done, waiting) = (first + count, done + count, waiting + count);
                while waiting >= lanes || (waiting > 0 && done == total) {
                    store_rows(&sums, &mut rows.results[done - waiting..], rows.places);
                    (sums[0], sums[1], waiting) =
                        (sums[lanes], sums[lanes + 1], waiting.saturating_sub(lanes));
                }
            }
        }
    }

    /// The results of `N` neighbouring channels, whose first taps are at the columns from `first`.
    #[inline(always)]
    fn sum_columns<const N: usize, I: Isa>(
        &self,
        isa: I,
        columns: &[T],
        first: usize,
        weights: &[T],
    ) -> [Pair<Native<T, I>>; N] {
        let (zero, height) = (Native::<T, I>::filled(isa, T::default()), 2 * lanes::<T, I>(isa));
        let (mut at, step, wrap) = (first * height, self.channels * height, (self.window - 1) * height);
        weighted_sums(
            Pair(zero, zero),
            weights,
            #[inline(always)]
            || {
                let (pixel, mut loaded) = (&columns[at & wrap..][..N * height], [Pair(zero, zero); N]);
                for k in 0..N {
                    loaded[k] = Pair::load(isa, &pixel[k * height..][..height]);
                }
                at += step;
                loaded
            },
        )
    }
}
