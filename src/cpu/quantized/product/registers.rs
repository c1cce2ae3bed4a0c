//! The few steps on registers of bytes that differ between instruction sets.
//!
//! A *unit* is 32 neighbouring numbers of a row. A register has a 128-bit lane for each of a few units, and a pair of
//! registers holds their first 16 numbers and their last.

use fearless_simd::prelude::*;
use fearless_simd::{Bytes, i8x16, i16x8, u8x16};

/// The numbers in a unit.
pub(super) const UNIT: usize = 32;

/// The units in a register.
pub(super) const fn units<S: Simd>() -> usize {
    <S::u8s>::LEN / 16
}

/// A register with the bytes of `x`, which is as long.
#[inline(always)]
fn cast<S: Simd, V: SimdBase<S>>(simd: S, x: impl Bytes<Bytes: SimdBase<S, Element = u8>>) -> V {
    V::from_bytes(SimdBase::from_slice(simd, x.to_bytes().as_slice()))
}

/// For each unit of a register, the 16 bytes from its offset.
#[inline(always)]
pub(super) fn gather<S: Simd>(simd: S, bytes: &[u8], offset: impl Fn(usize) -> usize) -> S::u8s {
    let mut lanes = [u8x16::splat(simd, 0); 4];
    for (unit, lane) in lanes.iter_mut().enumerate().take(units::<S>()) {
        *lane = u8x16::from_slice(simd, &bytes[offset(unit)..][..16]);
    }
    match units::<S>() {
        1 => cast(simd, lanes[0]),
        2 => cast(simd, simd.combine_u8x16(lanes[0], lanes[1])),
        _ => cast(
            simd,
            simd.combine_u8x32(
                simd.combine_u8x16(lanes[0], lanes[1]),
                simd.combine_u8x16(lanes[2], lanes[3]),
            ),
        ),
    }
}

/// For each unit, the 16 bytes at `AT` in its block of `STRIDE` bytes, which is at most 32.
#[inline(always)]
pub(super) fn fields<const STRIDE: usize, const AT: usize, S: Simd>(simd: S, bytes: &[u8]) -> S::u8s {
    #[cfg(target_arch = "x86_64")]
    if const { units::<S>() == 4 }
        && let Some(avx512) = simd.level().as_avx512()
    {
        return SimdBase::from_slice(simd, x86::four_fields::<STRIDE, AT, 8, 2>(avx512, bytes).as_slice());
    }
    gather(simd, bytes, |unit| unit * STRIDE + AT)
}

/// For each unit, in all of its four lanes, the `f16` at `AT` in its block of `STRIDE` bytes.
#[inline(always)]
pub(super) fn halves<const STRIDE: usize, const AT: usize, S: Simd>(simd: S, bytes: &[u8]) -> S::f32s {
    let half = |unit: usize| u16::from_le_bytes([bytes[unit * STRIDE + AT], bytes[unit * STRIDE + AT + 1]]);
    #[cfg(target_arch = "x86_64")]
    if const { units::<S>() == 4 }
        && let Some(avx512) = simd.level().as_avx512()
    {
        let wide = if STRIDE == 0 {
            x86::one_half(avx512, half(0))
        } else {
            x86::four_halves::<STRIDE, AT>(avx512, bytes)
        };
        return SimdBase::from_slice(simd, wide.as_slice());
    } else if const { units::<S>() == 2 }
        && let Some(avx2) = simd.level().as_avx2()
    {
        return SimdBase::from_slice(simd, x86::two_halves(avx2, half(0), half(1)).as_slice());
    }
    SimdBase::from_fn(simd, |lane| half::f16::from_bits(half(lane / 4)).to_f32_const())
}

/// What [`signed`] adds to each number.
pub(super) const fn signed_offset<S: Simd>() -> i32 {
    if cfg!(target_arch = "x86_64") && units::<S>() == 4 { 128 } else { 0 }
}

/// Signed bytes, as [`dot`] takes them.
#[inline(always)]
pub(super) fn signed<S: Simd>(bytes: S::u8s) -> S::u8s {
    bytes ^ signed_offset::<S>() as u8
}

/// Adds to each of `sums` the products of its four bytes in `weights` and `inputs`.
///
/// The inputs are signed, and not -128. The weights come from [`signed`] if `SIGNED`, and are otherwise below 128.
#[inline(always)]
pub(super) fn dot<const SIGNED: bool, S: Simd>(
    simd: S,
    sums: S::i32s,
    weights: S::u8s,
    inputs: S::u8s,
) -> S::i32s {
    #[cfg(target_arch = "x86_64")]
    if const { units::<S>() == 4 }
        && let Some(avx512) = simd.level().as_avx512()
    {
        let sums = SimdBase::from_slice(avx512, sums.as_slice());
        let (weights, inputs) = (
            SimdBase::from_slice(avx512, weights.as_slice()),
            SimdBase::from_slice(avx512, inputs.as_slice()),
        );
        return SimdBase::from_slice(simd, x86::dot_512(avx512, sums, weights, inputs).as_slice());
    } else if const { units::<S>() == 2 }
        && let Some(avx2) = simd.level().as_avx2()
    {
        let (weights, inputs) =
            (SimdBase::from_slice(avx2, weights.as_slice()), SimdBase::from_slice(avx2, inputs.as_slice()));
        return sums + <S::i32s>::from_slice(simd, x86::dot_256::<SIGNED>(avx2, weights, inputs).as_slice());
    }
    let (weights, inputs): (i8x16<S>, i8x16<S>) = (cast(simd, weights), cast(simd, inputs));
    let pairs = simd.pairwise_dot_product_i8x16(weights, inputs);
    #[cfg(target_arch = "aarch64")]
    if let Some(neon) = simd.level().as_neon() {
        let (sums, pairs) =
            (SimdBase::from_slice(neon, sums.as_slice()), SimdBase::from_slice(neon, pairs.as_slice()));
        return SimdBase::from_slice(simd, add_pairs(neon, sums, pairs).as_slice());
    }
    sums + cast::<S, S::i32s>(simd, simd.pairwise_dot_product_i16x8(pairs, i16x8::splat(simd, 1)))
}

#[cfg(target_arch = "aarch64")]
use fearless_simd::{Neon, i32x4};

#[cfg(target_arch = "aarch64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn add_pairs(neon: Neon, sums: i32x4<Neon>, pairs: i16x8<Neon>) -> i32x4<Neon> {
        std::arch::aarch64::vpadalq_s16(sums.into(), pairs.into()).simd_into(neon)
    }
);

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use fearless_simd::prelude::*;
    use fearless_simd::{Avx2, Avx512, f32x8, f32x16, i32x8, i32x16, kernel, u8x32, u8x64, u16x32};

    kernel!(
        #[inline(always)]
        pub(super) fn one_half(avx512: Avx512, half: u16) -> f32x16<Avx512> {
            _mm512_cvtph_ps(_mm256_set1_epi16(half as i16)).simd_into(avx512)
        }
    );

    kernel!(
        #[inline(always)]
        pub(super) fn two_halves(avx2: Avx2, first: u16, second: u16) -> f32x8<Avx2> {
            let both = _mm_blend_epi32::<0b1100>(_mm_set1_epi16(first as i16), _mm_set1_epi16(second as i16));
            _mm256_cvtph_ps(both).simd_into(avx2)
        }
    );

    const fn second_start(stride: usize) -> usize {
        if stride < 32 { (4 * stride).saturating_sub(64) } else { 64 }
    }

    kernel!(
        #[inline(always)]
        pub(super) fn four_halves<const STRIDE: usize, const AT: usize>(
            avx512: Avx512,
            bytes: &[u8],
        ) -> f32x16<Avx512> {
            let halves = four_fields::<STRIDE, AT, 4, 0>(avx512, bytes).into();
            _mm512_cvtph_ps(_mm512_castsi512_si256(halves)).simd_into(avx512)
        }
    );

    kernel!(
        /// From each of four blocks, `COUNT` pairs of bytes that start at `AT` and lie `STEP` bytes apart.
        #[inline(always)]
        pub(super) fn four_fields<
            const STRIDE: usize,
            const AT: usize,
            const COUNT: usize,
            const STEP: usize,
        >(
            avx512: Avx512,
            bytes: &[u8],
        ) -> u8x64<Avx512> {
            // The first 64 bytes hold some, and the next 64 the rest. Those overlap if the four blocks are shorter.
            let second = second_start(STRIDE);
            let order = const {
                let (mut order, mut lane) = ([0; 32], 0);
                while lane < 4 * COUNT {
                    let at = lane / COUNT * STRIDE + AT + lane % COUNT * STEP;
                    order[lane] = (if at < 64 { at } else { at + 64 - second_start(STRIDE) } / 2) as u16;
                    lane += 1;
                }
                order
            };
            let (low, high) =
                (u8x64::from_slice(avx512, &bytes[..64]), u8x64::from_slice(avx512, &bytes[second..][..64]));
            _mm512_permutex2var_epi16(low.into(), u16x32::load_array(avx512, order).into(), high.into())
                .simd_into(avx512)
        }
    );

    kernel!(
        #[inline(always)]
        pub(super) fn dot_512(
            avx512: Avx512,
            sums: i32x16<Avx512>,
            weights: u8x64<Avx512>,
            inputs: u8x64<Avx512>,
        ) -> i32x16<Avx512> {
            _mm512_dpbusd_epi32(sums.into(), weights.into(), inputs.into()).simd_into(avx512)
        }
    );

    kernel!(
        #[inline(always)]
        pub(super) fn dot_256<const SIGNED: bool>(
            avx2: Avx2,
            weights: u8x32<Avx2>,
            inputs: u8x32<Avx2>,
        ) -> i32x8<Avx2> {
            let (mut weights, mut inputs) = (weights.into(), inputs.into());
            // The instruction takes unsigned weights, so their signs move to the inputs.
            if SIGNED {
                (weights, inputs) = (_mm256_abs_epi8(weights), _mm256_sign_epi8(inputs, weights));
            }
            _mm256_madd_epi16(_mm256_maddubs_epi16(weights, inputs), _mm256_set1_epi16(1)).simd_into(avx2)
        }
    );
}
