//! Few rows of input, as in decoding: the weights pass by once, and are unpacked in registers.

use fearless_simd::prelude::*;

use super::formats::{Extra, Format};
use super::inputs::{EXTRAS, PARTS, SCALES, STARTS, first_unit, group_len};
use super::registers::{dot, units};
use crate::cpu::machine::prefetch::prefetch_far;

/// The rows of the weight that share each load of the input.
pub(super) const HEIGHT: usize = 4;

/// How many bytes ahead the weights are prefetched.
const AHEAD: usize = 3072;

/// Writes the product of one row of `input` with each row of `weights`, which has `len` units.
#[inline(never)]
pub(super) fn multiply<F: Format, S: Simd>(
    simd: S,
    weights: &[u8],
    len: usize,
    input: &[u32],
    results: &mut [f32],
) {
    simd.vectorize(
        #[inline(always)]
        || {
            let (row_len, width) = (len / F::BLOCK[0] * F::BLOCK[1], 4 * units::<S>());
            let lines = (HEIGHT * units::<S>() * F::BLOCK[1]).div_ceil(64 * F::BLOCK[0]);
            for (strip, results) in weights.chunks(HEIGHT * row_len).zip(results.chunks_mut(HEIGHT)) {
                // Missing rows repeat the last.
                let mut rows = [&strip[..row_len]; HEIGHT];
                for (index, row) in rows.iter_mut().enumerate() {
                    *row = &strip[index.min(results.len() - 1) * row_len..][..row_len];
                }
                let mut ahead = strip.as_ptr().wrapping_add(AHEAD.max(HEIGHT * row_len));
                let mut totals = [<S::f32s>::splat(simd, 0.0); HEIGHT];
                for (group, words) in input.chunks_exact(group_len::<S>()).enumerate() {
                    for _ in 0..lines {
                        prefetch_far(ahead);
                        ahead = ahead.wrapping_add(64);
                    }
                    let mut parts = [<S::u32s>::splat(simd, 0); PARTS];
                    for (part, words) in parts.iter_mut().zip(words.chunks_exact(width)) {
                        *part = SimdBase::from_slice(simd, words);
                    }
                    let scale = parts[SCALES].bitcast::<S::f32s>();
                    let first = first_unit::<S>(group, len);
                    for (total, row) in totals.iter_mut().zip(rows) {
                        let weight = F::in_row(simd, row, first);
                        let sums = dot_of::<F, S>(simd, parts[STARTS].bitcast(), weight.numbers[0], parts[0]);
                        if F::EXTRA == Extra::SecondScale {
                            let second =
                                dot_of::<F, S>(simd, parts[EXTRAS].bitcast(), weight.numbers[1], parts[1]);
                            let second = second.to_float::<S::f32s>() * weight.extra;
                            *total = sums
                                .to_float::<S::f32s>()
                                .mul_add(weight.scale, second)
                                .mul_add(scale, *total);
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
                let mut sums = fearless_simd::f32x4::from_slice(simd, &all.as_slice()[..4]);
                for lane in 1..units::<S>() {
                    sums += fearless_simd::f32x4::from_slice(simd, &all.as_slice()[4 * lane..][..4]);
                }
                match results.as_mut_array::<HEIGHT>() {
                    Some(results) => sums.store_array(results),
                    None => results.iter_mut().zip(sums.to_array()).for_each(|(result, sum)| *result = sum),
                }
            }
        },
    );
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
