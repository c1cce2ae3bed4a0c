//! Loops that read a band where it lies, with a register of neighbouring positions at a time. They need no packing, so they
//! suit few channels, down to the one of a depthwise convolution.

use super::band::Band;
use super::region::pieces;
use crate::cpu::machine::isa::choose;
use crate::math::{Isa, Lane, Native, Register, Vector};

/// The most terms that are added in one sequence, as in the matrix product.
const DEPTH: usize = 512;

/// Every tile's positions divide this.
pub(super) const TILE: usize = 128;

/// The positions in a tile for several `outputs`.
pub(super) fn tile_len<T: Lane>(outputs: usize) -> usize {
    fn on<T: Lane, I: Isa>(_: I, outputs: usize) -> usize {
        Native::<T, I>::LEN * if outputs == 1 { 8 } else { I::REGISTERS / 8 }
    }
    choose!(isa => on::<T, _>(isa, outputs))
}

/// Writes a row of `sums`, `stride` long, for each row of `weights`. The stride is a multiple of [`TILE`].
pub(super) fn correlate<T: Lane>(band: &Band<'_, T>, weights: &[T], sums: &mut [T], stride: usize) {
    fn on<T: Lane, I: Isa>(isa: I, band: &Band<'_, T>, weights: &[T], sums: &mut [T], stride: usize) {
        let (depth, span) = (band.offsets.len(), band.layout.span());
        let outputs = weights.len() / depth;
        for terms in pieces(0..depth, DEPTH) {
            // The strips take turns on a few tiles, whose terms stay in the first-level cache.
            let step = if outputs <= 2 { span } else { (4096 / terms.len()).max(1).next_multiple_of(TILE) };
            for positions in pieces(0..span, step) {
                let mut first = 0;
                while first < outputs {
                    let strip = Strip {
                        values: &band.values[positions.start..],
                        offsets: &band.offsets[terms.clone()],
                        weights: &weights[first * depth + terms.start..],
                        sums: &mut sums[first * stride + positions.start..],
                        strides: [depth, stride],
                        positions: positions.len(),
                        accumulate: terms.start > 0,
                    };
                    first += match (outputs - first, const { I::REGISTERS == 32 }) {
                        (1, _) => strip.run::<1, 8, I>(isa),
                        (2 | 3, _) => strip.run::<2, 4, I>(isa),
                        (4 | 5 | 8, true) if const { I::REGISTERS == 32 } => strip.run::<4, 4, I>(isa),
                        (4 | 5, _) => strip.run::<2, 4, I>(isa),
                        _ if const { I::REGISTERS == 32 } => strip.run::<6, 4, I>(isa),
                        _ => strip.run::<6, 2, I>(isa),
                    };
                }
            }
        }
    }
    choose!(isa => on(isa, band, weights, sums, stride));
}

/// A few output channels at some positions.
struct Strip<'a, T> {
    values: &'a [T],
    offsets: &'a [usize],
    weights: &'a [T],
    sums: &'a mut [T],
    /// Between the rows of the weights, and of the sums.
    strides: [usize; 2],
    positions: usize,
    accumulate: bool,
}

impl<T: Lane> Strip<'_, T> {
    /// Returns `ROWS`.
    #[inline(never)]
    fn run<const ROWS: usize, const REGISTERS: usize, I: Isa>(self, isa: I) -> usize {
        let Self { values, offsets, weights, sums, strides, positions, accumulate } = self;
        isa.enable(
            #[inline(always)]
            move || {
                let (lanes, zero) = (Native::<T, I>::LEN, Native::<T, I>::filled(isa, T::default()));
                let mut rows = [&weights[..offsets.len()]; ROWS];
                for (index, row) in rows.iter_mut().enumerate() {
                    *row = &weights[index * strides[0]..][..offsets.len()];
                }
                let mut first = 0;
                while first < positions {
                    let (mut tile, values) = ([[zero; REGISTERS]; ROWS], &values[first..]);
                    for (term, &offset) in offsets.iter().enumerate() {
                        let (run, mut inputs) = (&values[offset..offset + REGISTERS * lanes], tile[0]);
                        for (k, input) in inputs.iter_mut().enumerate() {
                            *input = Native::<T, I>::load(isa, &run[k * lanes..][..lanes]);
                        }
                        for row in 0..ROWS {
                            let weight = zero.splat(rows[row][term]);
                            for k in 0..REGISTERS {
                                tile[row][k] = weight.mul_add(inputs[k], tile[row][k]);
                            }
                        }
                    }
                    for (row, tile) in tile.iter().enumerate() {
                        let run = &mut sums[row * strides[1] + first..][..REGISTERS * lanes];
                        for (k, &sum) in tile.iter().enumerate() {
                            let slots = &mut run[k * lanes..][..lanes];
                            if accumulate { sum + Native::<T, I>::load(isa, slots) } else { sum }
                                .store(slots);
                        }
                    }
                    first += REGISTERS * lanes;
                }
            },
        );
        ROWS
    }
}

/// Adds the gradient by the weight to `sums`, which has a row for each term and a column for each row of `gradients`.
///
/// Those rows are `stride` apart, laid out as the band's positions are, and zero where there is no result.
pub(super) fn accumulate<T: Lane>(band: &Band<'_, T>, gradients: &[T], stride: usize, sums: &mut [T]) {
    fn on<T: Lane, I: Isa>(isa: I, band: &Band<'_, T>, gradients: &[T], stride: usize, sums: &mut [T]) {
        let (outputs, mut first) = (sums.len() / band.offsets.len(), 0);
        while first < outputs {
            let (gradients, sums) = (&gradients[first * stride..], &mut sums[first..]);
            first += match outputs - first {
                1 | 2 => dots::<1, 9, T, I>(isa, band, gradients, sums, [stride, outputs]),
                _ => dots::<3, 3, T, I>(isa, band, gradients, sums, [stride, outputs]),
            };
        }
    }
    choose!(isa => on(isa, band, gradients, stride, sums));
}

/// Takes `ROWS` of the gradients with `TERMS` at a time, and returns `ROWS`.
#[inline(never)]
fn dots<const ROWS: usize, const TERMS: usize, T: Lane, I: Isa>(
    isa: I,
    band: &Band<'_, T>,
    gradients: &[T],
    sums: &mut [T],
    [stride, outputs]: [usize; 2],
) -> usize {
    isa.enable(
        #[inline(always)]
        move || {
            let (lanes, zero) = (Native::<T, I>::LEN, Native::<T, I>::filled(isa, T::default()));
            let len = band.layout.span().next_multiple_of(lanes);
            let mut rows = [&gradients[..len]; ROWS];
            for (index, row) in rows.iter_mut().enumerate() {
                *row = &gradients[index * stride..][..len];
            }
            for (part, offsets) in band.offsets.chunks(TERMS).enumerate() {
                // A short last part repeats its first term.
                let mut inputs = [&band.values[offsets[0]..][..len]; TERMS];
                for (term, input) in inputs.iter_mut().enumerate() {
                    *input = &band.values[*offsets.get(term).unwrap_or(&offsets[0])..][..len];
                }
                let (mut tile, mut at) = ([[zero; ROWS]; TERMS], 0);
                while at + lanes <= len {
                    let mut factors = tile[0];
                    for row in 0..ROWS {
                        factors[row] = Native::<T, I>::load(isa, &rows[row][at..at + lanes]);
                    }
                    for term in 0..TERMS {
                        let input = Native::<T, I>::load(isa, &inputs[term][at..at + lanes]);
                        for row in 0..ROWS {
                            tile[term][row] = input.mul_add(factors[row], tile[term][row]);
                        }
                    }
                    at += lanes;
                }
                for (term, tile) in tile.iter().enumerate() {
                    for (row, sum) in tile.iter().enumerate() {
                        if term < offsets.len() {
                            sums[(part * TERMS + term) * outputs + row] += sum.total();
                        }
                    }
                }
            }
        },
    );
    ROWS
}
