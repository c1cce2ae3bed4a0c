//! Loops that read a band where it lies, with a register of neighbouring positions at a time. They need no packing, so they
//! suit few channels.
#![allow(unsafe_code)]
#![allow(clippy::needless_range_loop, reason = "counted loops unroll, which keeps their arrays in registers")]

use super::band::Band;
use super::epilogue::Epilogue;
use crate::cpu::linalg::block::BlockMut;
use crate::cpu::linalg::gemm::pieces;
use crate::cpu::machine::isa::choose;
use crate::math::{Isa, Lane, Native, Register, Vector};

/// The most terms that are added in one sequence, as in the matrix product.
const DEPTH: usize = 512;

/// Every tile's positions divide this.
const TILE: usize = 128;

/// The positions in a tile for several `outputs`.
pub(super) fn tile_len<T: Lane>(outputs: usize) -> usize {
    fn on<T: Lane, I: Isa>(_: I, outputs: usize) -> usize {
        Native::<T, I>::LEN * if outputs == 1 { 8 } else { I::REGISTERS / 8 }
    }
    choose!(isa => on::<T, _>(isa, outputs))
}

/// Writes a row of `sums` for each row of `weights`, and a column for each of the band's positions.
pub(super) fn correlate<T: Lane>(
    band: &Band<'_, T>,
    weights: &[T],
    epilogue: Epilogue<'_, T>,
    sums: &mut BlockMut<'_, T>,
) {
    let ([outputs, span], depth) = (sums.dims(), band.offsets.len());
    assert!(depth > 0 && span == band.layout.span());
    for terms in pieces(0..depth, DEPTH) {
        let epilogue = if terms.end == depth { epilogue } else { Epilogue::IDLE };
        // The strips take turns on a few tiles, whose terms stay in the first-level cache.
        let step = if outputs <= 2 { span } else { (8192 / terms.len()).max(1).next_multiple_of(TILE) };
        for positions in pieces(0..span, step) {
            let mut first = 0;
            while first < outputs {
                let strip = Strip {
                    values: &band.values[positions.start..],
                    offsets: &band.offsets[terms.clone()],
                    weights: &weights[first * depth + terms.start..],
                    depth,
                    sums: sums.part(first..outputs, positions.clone()),
                    accumulate: terms.start > 0,
                    epilogue: epilogue.skip(first),
                };
                first += choose!(isa => strip.run(isa));
            }
        }
        // SAFETY: each strip has written all the columns of the rows that it counted.
        unsafe { sums.assume_initialised() };
    }
}

/// A few output channels at some positions.
struct Strip<'a, T> {
    values: &'a [T],
    offsets: &'a [usize],
    /// Its rows are `depth` apart.
    weights: &'a [T],
    depth: usize,
    sums: BlockMut<'a, T>,
    accumulate: bool,
    epilogue: Epilogue<'a, T>,
}

impl<T: Lane> Strip<'_, T> {
    /// Writes the first few rows of the sums, and returns how many.
    fn run<I: Isa>(self, isa: I) -> usize {
        match self.sums.dims()[0] {
            1 => self.rows::<1, 8, I>(isa),
            3 if const { I::REGISTERS == 32 } => self.rows::<3, 4, I>(isa),
            4 | 5 | 8 if const { I::REGISTERS == 32 } => self.rows::<4, 4, I>(isa),
            2..=5 => self.rows::<2, 4, I>(isa),
            _ if const { I::REGISTERS == 32 } => self.rows::<6, 4, I>(isa),
            _ => self.rows::<6, 2, I>(isa),
        }
    }

    #[inline(never)]
    fn rows<const ROWS: usize, const REGISTERS: usize, I: Isa>(self, isa: I) -> usize {
        let Self { values, offsets, weights, depth, mut sums, accumulate, epilogue } = self;
        isa.enable(
            #[inline(always)]
            move || {
                let (lanes, zero) = (Native::<T, I>::LEN, Native::<T, I>::filled(isa, T::default()));
                let (mut rows, mut biases) = ([&weights[..offsets.len()]; ROWS], [T::default(); ROWS]);
                for row in 0..ROWS {
                    (rows[row], biases[row]) = (&weights[row * depth..][..offsets.len()], epilogue.bias(row));
                }
                let (mut first, positions) = (0, sums.dims()[1]);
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
                    let floor = zero.splat(epilogue.floor());
                    if first + REGISTERS * lanes <= positions && !accumulate {
                        let mut whole = sums.part(0..ROWS, first..first + REGISTERS * lanes);
                        for row in 0..ROWS {
                            for k in 0..REGISTERS {
                                whole.store(
                                    row,
                                    k * lanes,
                                    (tile[row][k] + zero.splat(biases[row])).at_least(floor),
                                );
                            }
                        }
                    } else {
                        // A loop over the tile itself would keep it in memory throughout.
                        let copy = std::hint::black_box(tile);
                        for row in 0..ROWS {
                            for (column, mut sum) in (first..positions).step_by(lanes).zip(copy[row]) {
                                if accumulate {
                                    let run = &sums.row(row)[column..positions.min(column + lanes)];
                                    sum = sum + Native::<T, I>::load_first(isa, run);
                                }
                                sums.store(row, column, (sum + zero.splat(biases[row])).at_least(floor));
                            }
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
