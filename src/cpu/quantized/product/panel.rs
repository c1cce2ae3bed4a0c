//! Many rows of input, as in a prompt: a few rows of the weight are unpacked once and transposed, so that each lane of a register
//! is one result.

use fearless_simd::prelude::*;

use super::formats::{Extra, Format};
use super::inputs::{EXTRAS, SCALES, STARTS, first_unit, group_len};
use super::registers::{dot, units};
use crate::cpu::traversal::strided;
use crate::storage::Slice;
use crate::storage::nest::Axis;

/// The registers of a group of the weight: the numbers, the scales and the extras.
const PARTS: usize = 4;

/// The rows of the weight in a panel.
pub(super) const fn width<S: Simd>() -> usize {
    if units::<S>() == 4 { 32 } else { 4 * units::<S>() }
}

/// The rows of the input in a tile.
pub(super) const fn height<S: Simd>() -> usize {
    if units::<S>() == 4 { 6 } else { 4 }
}

/// The words in a panel of rows with `len` units.
pub(super) fn panel_len<S: Simd>(len: usize) -> usize {
    len.next_multiple_of(units::<S>()) * 4 * PARTS * width::<S>()
}

/// Unpacks rows of `len` units into a panel, which has a row for each word of each group. Its floats only carry bits.
#[inline(never)]
pub(super) fn unpack<F: Format, S: Simd>(simd: S, weights: &[u8], len: usize, panel: &mut [f32]) {
    let (lanes, row_len) = (4 * units::<S>(), len / F::BLOCK[0] * F::BLOCK[1]);
    let mut words = [0f32; 32 * PARTS * 16];
    for (group, target) in panel.chunks_exact_mut(PARTS * lanes * width::<S>()).enumerate() {
        simd.vectorize(
            #[inline(always)]
            || {
                for (row, slots) in weights.chunks_exact(row_len).zip(words.chunks_exact_mut(PARTS * lanes)) {
                    let unpacked = F::in_row(simd, row, first_unit::<S>(group, len));
                    let parts = [
                        unpacked.numbers[0].bitcast(),
                        unpacked.numbers[1].bitcast(),
                        unpacked.scale,
                        unpacked.extra,
                    ];
                    for (part, slots) in parts.iter().zip(slots.chunks_exact_mut(lanes)) {
                        part.store_slice(slots);
                    }
                }
            },
        );
        let used = lanes * if F::EXTRA == Extra::Nothing { PARTS - 1 } else { PARTS };
        let down = Axis { len: used, strides: [1, width::<S>() as isize, 0] };
        let across = Axis { len: width::<S>(), strides: [(PARTS * lanes) as isize, 1, 0] };
        strided::copy(Slice::new(&words), target, &[down, across], [0; 3]);
    }
}

/// The results of a tile, with the rows 32 apart.
pub(super) type Tile = [f32; 6 * 32];

/// A product of a panel with the first [`height`] of `rows`.
pub(super) type Kernel<S> = fn(S, &[f32], [&[u32]; 6], usize, &mut Tile);

pub(super) fn kernel<F: Format, S: Simd>() -> Kernel<S> {
    match const { (units::<S>() == 4, F::EXTRA, F::SIGNED) } {
        (true, Extra::Nothing, _) if const { units::<S>() == 4 } => tile::<6, 2, 0, false, S>,
        (true, Extra::Minimum, _) if const { units::<S>() == 4 } => tile::<6, 2, 1, false, S>,
        _ if const { units::<S>() == 4 } => tile::<6, 2, 2, false, S>,
        (_, Extra::Nothing, true) => tile::<4, 1, 0, true, S>,
        (_, Extra::Nothing, false) => tile::<4, 1, 0, false, S>,
        (_, Extra::Minimum, _) => tile::<4, 1, 1, false, S>,
        (_, Extra::SecondScale, _) => tile::<4, 1, 2, false, S>,
    }
}

/// `EXTRA` is an [`Extra`].
fn tile<const ROWS: usize, const REGISTERS: usize, const EXTRA: u8, const SIGNED: bool, S: Simd>(
    simd: S,
    panel: &[f32],
    rows: [&[u32]; 6],
    len: usize,
    results: &mut Tile,
) {
    simd.vectorize(
        #[inline(always)]
        || {
            let (lanes, width) = (4 * units::<S>(), width::<S>());
            let mut totals = [[<S::f32s>::splat(simd, 0.0); REGISTERS]; ROWS];
            for (group, weights) in panel.chunks_exact(PARTS * lanes * width).enumerate() {
                let mut inputs = [&rows[0][group * group_len::<S>()..][..group_len::<S>()]; ROWS];
                for (input, row) in inputs.iter_mut().zip(rows) {
                    *input = &row[group * group_len::<S>()..][..group_len::<S>()];
                }
                for unit in group * units::<S>() - first_unit::<S>(group, len)..units::<S>() {
                    macro_rules! weight {
                        ($part:expr, $word:expr, $k:expr) => {
                            <S::f32s>::from_slice(simd, &weights[($part * lanes + 4 * unit + $word) * width + $k * lanes..][..lanes])
                        };
                    }
                    macro_rules! input {
                        ($row:expr, $part:expr, $word:expr) => {
                            <S::u32s>::splat(simd, inputs[$row][$part * lanes + 4 * unit + $word])
                        };
                    }
                    let mut sums = [[<S::i32s>::splat(simd, 0); REGISTERS]; ROWS];
                    macro_rules! each {
                        ($row:ident, $k:ident => $body:expr) => {
                            for $row in 0..ROWS {
                                for $k in 0..REGISTERS {
                                    $body;
                                }
                            }
                        };
                    }
                    macro_rules! add_half {
                        ($half:literal) => {
                            add_half!($half: 0 1 2 3)
                        };
                        ($half:literal: $($word:literal)+) => {$(
                            each!(row, k => {
                                let (weights, inputs) = (weight!($half, $word, k).bitcast(), input!(row, $half, $word).bitcast());
                                sums[row][k] = dot::<SIGNED, S>(simd, sums[row][k], weights, inputs)
                            });
                        )+};
                    }
                    macro_rules! add_sums {
                        ($scales:expr) => {
                            each!(row, k => {
                                let scale = weight!($scales, 0, k) * input!(row, SCALES, 0).bitcast::<S::f32s>();
                                totals[row][k] = sums[row][k].to_float::<S::f32s>().mul_add(scale, totals[row][k])
                            })
                        };
                    }
                    each!(row, k => sums[row][k] = input!(row, STARTS, 0).bitcast());
                    add_half!(0);
                    if EXTRA == Extra::SecondScale as u8 {
                        add_sums!(2);
                        each!(row, k => sums[row][k] = input!(row, EXTRAS, 0).bitcast());
                    }
                    add_half!(1);
                    add_sums!(if EXTRA == Extra::SecondScale as u8 { 3 } else { 2 });
                    if EXTRA == Extra::Minimum as u8 {
                        each!(row, k => {
                            totals[row][k] = weight!(3, 0, k).mul_add(input!(row, EXTRAS, 0).bitcast::<S::f32s>(), totals[row][k])
                        });
                    }
                }
            }
            for row in 0..ROWS {
                for k in 0..REGISTERS {
                    totals[row][k].store_slice(&mut results[32 * row + k * lanes..][..lanes]);
                }
            }
        },
    );
}
