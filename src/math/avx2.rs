//! The steps that `fearless_simd` lacks on AVX2.

use std::arch::x86_64::*;

use fearless_simd::prelude::*;
use fearless_simd::{Avx2, f32x8, kernel, u8x32, u16x8};

use super::vector::Lane;

/// For each mask of `8 / width` lanes, the order of a register's eight words, one in each byte.
const fn orders<const MASKS: usize>(width: usize) -> [u64; MASKS] {
    let (mut orders, mut mask) = ([0; MASKS], 0);
    while mask < MASKS {
        let (mut next, mut word) = ([width * mask.count_ones() as usize, 0], 0);
        while word < 8 {
            let place = &mut next[mask >> (word / width) & 1];
            orders[mask] |= (word as u64) << (8 * *place);
            (*place, word) = (*place + 1, word + 1);
        }
        mask += 1;
    }
    orders
}

pub(super) static SINGLES: [u64; 256] = orders(1);
static DOUBLES: [u64; 16] = orders(2);

/// Moves the lanes that have a bit in `mask` to the front of a register's 32 bytes, and the others to its back.
#[inline(always)]
pub(super) fn partition<T: Lane>(avx2: Avx2, bytes: &mut [u8], mask: usize) {
    kernel!(
        #[inline(always)]
        fn permute(avx2: Avx2, register: u8x32<Avx2>, order: u64) -> u8x32<Avx2> {
            let order = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(order as i64));
            _mm256_permutevar8x32_epi32(register.into(), order).simd_into(avx2)
        }
    );
    let order = if T::DOUBLE { DOUBLES[mask % 16] } else { SINGLES[mask % 256] };
    permute(avx2, u8x32::from_slice(avx2, bytes), order).store_slice(bytes);
}

kernel!(
    #[inline(always)]
    pub(super) fn widen<const IS_BF16: bool>(avx2: Avx2, bits: &[u16]) -> f32x8<Avx2> {
        let bits = u16x8::from_slice(avx2, bits).into();
        let high = _mm256_slli_epi32::<16>(_mm256_cvtepu16_epi32(bits));
        if IS_BF16 { _mm256_castsi256_ps(high) } else { _mm256_cvtph_ps(bits) }.simd_into(avx2)
    }
);
