//! Few rows of input, as in decoding: the weights pass by once, and are unpacked in registers.

use fearless_simd::f32x4;
use fearless_simd::prelude::*;

use super::formats::{Extra, Format};
use super::inputs::{EXTRAS, PARTS, SCALES, STARTS, first_unit, group_len};
use super::registers::{dot, units};
use crate::cpu::linalg::block::BlockMut;

/// The rows of the weight that share each load of the input. Each is from another part of the weight, so that memory is read in a
/// few long streams, which the processor foresees. Neighbouring rows, read abreast, come at two thirds of the speed, and
/// prefetching by hand only slows it.
const HEIGHT: usize = 4;

/// Writes the product of each row of `inputs` with each row of `weights`, which has `len` units.
#[inline(never)]
pub(super) fn multiply<F: Format, S: Simd>(
    simd: S,
    weights: &[u8],
    len: usize,
    inputs: &[u32],
    results: &mut BlockMut<'_, f32>,
) {
    simd.vectorize(
        #[inline(always)]
        || {
            let ([count, columns], row_len) = (results.dims(), len / F::BLOCK[0] * F::BLOCK[1]);
            let (part, words) = (columns.div_ceil(HEIGHT), inputs.len() / count);
            for strip in 0..part {
                // Missing rows repeat the last.
                let (mut rows, mut places) = ([weights; HEIGHT], [0; HEIGHT]);
                for (index, (row, place)) in rows.iter_mut().zip(&mut places).enumerate() {
                    *place = (strip + index * part).min(columns - 1);
                    *row = &weights[*place * row_len..][..row_len];
                }
                for input in 0..count {
                    let sums = dots::<F, S>(simd, rows, len, &inputs[input * words..][..words]);
                    let results = results.row(input);
                    for (place, sum) in places.into_iter().zip(sums) {
                        results[place] = sum;
                    }
                }
            }
        },
    );
}

#[inline(always)]
fn dots<F: Format, S: Simd>(simd: S, rows: [&[u8]; HEIGHT], len: usize, input: &[u32]) -> [f32; HEIGHT] {
    let mut totals = [<S::f32s>::splat(simd, 0.0); HEIGHT];
    for (group, words) in input.chunks_exact(group_len::<S>()).enumerate() {
        let mut parts = [<S::u32s>::splat(simd, 0); PARTS];
        for (part, words) in parts.iter_mut().zip(words.chunks_exact(4 * units::<S>())) {
            *part = SimdBase::from_slice(simd, words);
        }
        let (scale, first) = (parts[SCALES].bitcast::<S::f32s>(), first_unit::<S>(group, len));
        for (total, row) in totals.iter_mut().zip(rows) {
            let weight = F::in_row(simd, row, first);
            let sums = dot_of::<F, S>(simd, parts[STARTS].bitcast(), weight.numbers[0], parts[0]);
            if F::EXTRA == Extra::SecondScale {
                let second = dot_of::<F, S>(simd, parts[EXTRAS].bitcast(), weight.numbers[1], parts[1]);
                let second = second.to_float::<S::f32s>() * weight.extra;
                *total = sums.to_float::<S::f32s>().mul_add(weight.scale, second).mul_add(scale, *total);
                continue;
            }
            let sums = dot_of::<F, S>(simd, sums, weight.numbers[1], parts[1]);
            *total = sums.to_float::<S::f32s>().mul_add(weight.scale * scale, *total);
            if F::EXTRA == Extra::Minimum {
                *total = weight.extra.mul_add(parts[EXTRAS].bitcast::<S::f32s>(), *total);
            }
        }
    }
    let all = fold::<S>(fold::<S>(totals[0], totals[2]), fold::<S>(totals[1], totals[3]));
    let mut sums = f32x4::from_slice(simd, &all.as_slice()[..4]);
    for lane in 1..units::<S>() {
        sums += f32x4::from_slice(simd, &all.as_slice()[4 * lane..][..4]);
    }
    sums.to_array()
}

#[inline(always)]
fn dot_of<F: Format, S: Simd>(simd: S, sums: S::i32s, weights: S::u8s, inputs: S::u32s) -> S::i32s {
    if F::SIGNED {
        dot::<true, S>(simd, sums, weights, inputs.bitcast())
    } else {
        dot::<false, S>(simd, sums, weights, inputs.bitcast())
    }
}

/// Half as many partial sums of each, in turn.
#[inline(always)]
fn fold<S: Simd>(a: S::f32s, b: S::f32s) -> S::f32s {
    a.zip_low(b) + a.zip_high(b)
}
