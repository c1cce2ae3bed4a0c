//! Resizing along rows. The three loops take the taps in the same order, so they give the same bits.

use num_traits::Float;

use crate::backend::resample::taps::Taps;
use crate::cpu::machine::isa::dispatch;
use crate::dtype::Element;
use crate::math::{Isa, Lane, Native, Pair, Register, Vector};

/// The most lanes in a register.
pub(super) const LANES: usize = 16;

/// The most rows that are resized together.
pub(super) const STRIP: usize = 2 * LANES;

/// An element that the kernels read where it lies.
pub(super) trait Source: Element + Copy {
    type Lane: Lane + Float;

    fn lane(self) -> Self::Lane;

    /// Reads a slice of exactly one register.
    #[inline(always)]
    fn load<I: Isa>(isa: I, elements: &[Self]) -> Native<Self::Lane, I> {
        let (mut lanes, len) = ([Self::Lane::default(); LANES], Native::<Self::Lane, I>::LEN);
        for k in 0..len {
            lanes[k] = elements[k].lane();
        }
        Vector::load(isa, &lanes[..len])
    }
}

impl Source for u8 {
    type Lane = f32;

    #[inline(always)]
    fn lane(self) -> f32 {
        self.into()
    }
}

impl<T: Lane + Float> Source for T {
    type Lane = T;

    #[inline(always)]
    fn lane(self) -> T {
        self
    }

    #[inline(always)]
    fn load<I: Isa>(isa: I, elements: &[T]) -> Native<T, I> {
        Vector::load(isa, elements)
    }
}

/// Zeros, of which [`Self::get`] starts on a cache line.
pub(super) struct Aligned<T>(Vec<T>);

impl<T: Lane> Aligned<T> {
    pub(super) fn new(len: usize) -> Self {
        Self(vec![T::default(); len + LANES])
    }

    pub(super) fn get(&mut self) -> &mut [T] {
        let (skipped, len) =
            (self.0.as_ptr().addr().wrapping_neg() % 64 / size_of::<T>(), self.0.len() - LANES);
        &mut self.0[skipped..][..len]
    }
}

/// The sum of `weights[k] * element(k)`.
#[inline(always)]
pub(super) fn weighted_sum<V: Vector>(
    zero: V,
    weights: &[V::Lane],
    mut element: impl FnMut(usize) -> V,
) -> V {
    let (mut sum, mut k) = (zero, 0);
    while k < weights.len() {
        sum = element(k).mul_add(zero.splat(weights[k]), sum);
        k += 1;
    }
    sum
}

/// The resizing of rows of `pixels` times `channels` elements.
pub(super) struct Across<T> {
    taps: Taps<T>,
    pixels: usize,
    channels: usize,
    /// How many columns of a strip are kept: a power of two.
    window: usize,
}

/// Some rows that start at `starts` in `values`, and where their results go in `results`. A row of results has room for
/// whole registers.
pub(super) struct Rows<'a, S: Source> {
    pub(super) values: &'a [S],
    pub(super) starts: &'a [usize],
    pub(super) results: &'a mut [S::Lane],
    pub(super) places: &'a [usize],
}

impl<T: Lane + Float> Across<T> {
    pub(super) fn new(taps: Taps<T>, pixels: usize, channels: usize) -> Self {
        let window = (taps.reach() * channels + LANES).next_power_of_two();
        Self { taps, pixels, channels, window }
    }

    /// How many rows are best resized together.
    pub(super) fn batch(&self) -> usize {
        if self.channels < LANES && !self.is_identity() { STRIP } else { 1 }
    }

    fn is_identity(&self) -> bool {
        self.taps.runs.len() == self.pixels
    }

    pub(super) fn taps_in_a_row(&self) -> usize {
        self.taps.weights.len() * self.channels
    }

    /// `scratch` is kept from one call to the next.
    pub(super) fn run<S: Source<Lane = T>>(&self, rows: Rows<'_, S>, scratch: &mut Option<Aligned<T>>) {
        // Estimates, in cycles, for each channel.
        let (results, taps) = (self.taps.runs.len(), self.taps.weights.len());
        let (one_by_one, in_a_strip) =
            (rows.starts.len() * (taps + 3 * results), 6 * (self.pixels + results) + 2 * taps);
        if self.is_identity() || self.channels >= LANES || one_by_one < in_a_strip {
            return dispatch!(isa => self.each_row(isa, rows));
        }
        let columns = scratch.get_or_insert_with(|| Aligned::new(self.window * STRIP)).get();
        dispatch!(isa => {
            let height = 2 * lanes::<T, _>(isa);
            for (starts, places) in rows.starts.chunks(height).zip(rows.places.chunks(height)) {
                self.strip(isa, Rows { values: rows.values, starts, results: &mut *rows.results, places }, columns);
            }
        });
    }

    /// Vectorised over the channels, if they fill a register.
    #[inline(always)]
    fn each_row<S: Source<Lane = T>, I: Isa>(&self, isa: I, rows: Rows<'_, S>) {
        let (lanes, channels, zero) =
            (lanes::<T, I>(isa), self.channels, Native::<T, I>::filled(isa, T::default()));
        for (&start, &place) in rows.starts.iter().zip(rows.places) {
            let (row, results) =
                (&rows.values[start..][..self.pixels * channels], &mut rows.results[place..]);
            if self.is_identity() {
                results.iter_mut().zip(row).for_each(|(result, element)| *result = element.lane());
                continue;
            }
            for (run, results) in self.taps.runs.iter().zip(results.chunks_mut(channels)) {
                let (weights, elements) = (&self.taps.weights[run.weights()], &row[run.start * channels..]);
                if channels >= lanes {
                    let mut next = 0;
                    while next < channels {
                        // The last register overlaps the one before.
                        let first = next.min(channels - lanes);
                        weighted_sum(
                            zero,
                            weights,
                            #[inline(always)]
                            |k| S::load(isa, &elements[k * channels + first..][..lanes]),
                        )
                        .store(&mut results[first..][..lanes]);
                        next += lanes;
                    }
                    continue;
                }
                for (channel, result) in results.iter_mut().enumerate() {
                    let mut sum = T::default();
                    for (k, &weight) in weights.iter().enumerate() {
                        let element = elements[k * channels + channel].lane();
                        sum = if Native::<T, I>::fused() {
                            element.mul_add(weight, sum)
                        } else {
                            element * weight + sum
                        };
                    }
                    *result = sum;
                }
            }
        }
    }

    /// Gives each row a lane of two registers. Columns are transposed into the ring `columns` as the taps reach them.
    #[inline(always)]
    fn strip<S: Source<Lane = T>, I: Isa>(&self, isa: I, rows: Rows<'_, S>, columns: &mut [T]) {
        let (lanes, channels, zero) =
            (lanes::<T, I>(isa), self.channels, Native::<T, I>::filled(isa, T::default()));
        let (height, wrap) = (2 * lanes, self.window - 1);
        let mut starts = [rows.starts[0]; STRIP];
        starts[..rows.starts.len()].copy_from_slice(rows.starts);
        let (mut sums, mut loaded, mut done) = ([[zero; LANES]; 2], 0, 0);
        let total = self.taps.runs.len() * channels;
        for run in &self.taps.runs {
            while loaded < run.end() * channels {
                let slots = &mut columns[(loaded & wrap) * height..][..lanes * height];
                for half in 0..2 {
                    let mut square = [zero; LANES];
                    for row in 0..lanes {
                        square[row] = load_padded(isa, rows.values, starts[half * lanes + row] + loaded);
                    }
                    let square = transposed(square);
                    for column in 0..lanes {
                        square[column].store(&mut slots[column * height + half * lanes..][..lanes]);
                    }
                }
                loaded += lanes;
            }
            let weights = &self.taps.weights[run.weights()];
            for first in run.start * channels..(run.start + 1) * channels {
                let sum = weighted_sum(
                    Pair(zero, zero),
                    weights,
                    #[inline(always)]
                    |k| Pair::load(isa, &columns[((first + k * channels) & wrap) * height..][..height]),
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

#[inline(always)]
pub(super) fn lanes<T: Lane, I: Isa>(_: I) -> usize {
    Native::<T, I>::LEN
}

/// One register from `start`. The lanes past a row's end are never used, so they may hold what follows it.
#[inline(always)]
fn load_padded<S: Source, I: Isa>(isa: I, values: &[S], start: usize) -> Native<S::Lane, I> {
    #[cold]
    fn padded<S: Source>(rest: &[S]) -> [S; LANES] {
        std::array::from_fn(|k| rest.get(k).copied().unwrap_or_default())
    }
    let lanes = lanes::<S::Lane, I>(isa);
    match values.get(start..start + lanes) {
        Some(elements) => S::load(isa, elements),
        None => S::load(isa, &padded(&values[start..])[..lanes]),
    }
}

/// Transposes the first `V::LEN` registers, by perfect shuffles.
#[inline(always)]
fn transposed<V: Register>(mut square: [V; LANES]) -> [V; LANES] {
    for _ in 0..V::LEN.ilog2() {
        let before = square;
        for k in 0..V::LEN / 2 {
            (square[2 * k], square[2 * k + 1]) = before[k].interleave(before[k + V::LEN / 2]);
        }
    }
    square
}
