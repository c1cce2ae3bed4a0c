//! The input of a product, rounded to 8 bits with a scale for each unit, and laid out as the weights are unpacked.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u32x8};

use super::formats::Extra;
use super::registers::{UNIT, units};

/// The registers of a *group*, which holds as many units as one register has lanes for.
pub(super) const PARTS: usize = 5;
/// Parts 0 and 1 are the numbers. This one has each unit's scale, in all four of its words.
pub(super) const SCALES: usize = 2;
/// In each unit's first word: where its sum starts, which takes the weights' offset away.
pub(super) const STARTS: usize = 3;
/// In each unit's first word: the sum of its elements for [`Extra::Minimum`], or the second sum's start for [`Extra::SecondScale`].
pub(super) const EXTRAS: usize = 4;

/// The words of a group.
pub(super) const fn group_len<S: Simd>() -> usize {
    PARTS * 4 * units::<S>()
}

/// The first unit of a group, in a row of `len`. The last group overlaps the one before, with zeros for the units that it repeats.
#[inline(always)]
pub(super) fn first_unit<S: Simd>(group: usize, len: usize) -> usize {
    (group * units::<S>()).min(len - units::<S>())
}

/// Writes the groups of one row to zeroed `words`. An infinity or NaN makes its unit's scale NaN.
#[inline(never)]
pub(super) fn round<S: Simd>(simd: S, row: &[f32], (offset, extra): (i32, Extra), words: &mut [u32]) {
    simd.vectorize(
        #[inline(always)]
        || {
            let (width, len) = (4 * units::<S>(), row.len() / UNIT);
            for (unit, values) in row.as_chunks::<UNIT>().0.iter().enumerate() {
                let (low, high) =
                    (f32x16::from_slice(simd, &values[..16]), f32x16::from_slice(simd, &values[16..]));
                // The bits of sizes are in their order, with NaN last.
                let sizes = low.abs().bitcast::<i32x16<S>>().max(high.abs().bitcast::<i32x16<S>>());
                let greatest = f32::from_bits(sizes.reduce_max() as u32);
                let scale = if greatest.is_finite() { greatest / 127.0 } else { f32::NAN };
                let factor = if scale >= f32::MIN_POSITIVE { 127.0 / greatest } else { 0.0 };
                let low: i32x16<S> = (low * factor).round_ties_even().to_int();
                let high: i32x16<S> = (high * factor).round_ties_even().to_int();
                let (first, second) = simd.split_i16x32(simd.narrow_i32x16(low, high));
                let numbers: u32x8<S> = simd.narrow_i16x16(first, second).bitcast();

                let group = unit / units::<S>();
                let slots = &mut words[group * group_len::<S>()..][..group_len::<S>()]
                    [4 * (unit - first_unit::<S>(group, len))..];
                slots[..4].copy_from_slice(&numbers.as_slice()[..4]);
                slots[width..][..4].copy_from_slice(&numbers.as_slice()[4..]);
                slots[SCALES * width..][..4].fill(scale.to_bits());
                (slots[STARTS * width], slots[EXTRAS * width]) = if extra == Extra::SecondScale {
                    (
                        low.reduce_sum().wrapping_mul(-offset) as u32,
                        high.reduce_sum().wrapping_mul(-offset) as u32,
                    )
                } else {
                    let sum = (low + high).reduce_sum();
                    (sum.wrapping_mul(-offset) as u32, (sum as f32 * scale).to_bits())
                };
            }
        },
    );
}
