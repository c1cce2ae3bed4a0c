//! Unpacking each block format into registers of bytes.

use fearless_simd::prelude::*;

use super::registers::{fields, gather, halves, signed, signed_offset, units};

/// A register's worth of units. An element is `scale * (number - offset)`, and then whatever `extra` means.
#[derive(Clone, Copy)]
pub(super) struct Unpacked<S: Simd> {
    /// The first 16 numbers of each unit, and the last 16.
    pub(super) numbers: [S::u8s; 2],
    pub(super) scale: S::f32s,
    pub(super) extra: S::f32s,
}

/// What [`Unpacked::extra`] holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extra {
    Nothing,
    /// It is added to each element.
    Minimum,
    /// It is the scale of the last 16 elements.
    SecondScale,
}

pub(super) trait Format {
    const EXTRA: Extra;
    const SIGNED: bool = false;
    /// The units in a block, and its bytes.
    const BLOCK: [usize; 2];

    fn offset<S: Simd>() -> i32 {
        0
    }

    /// The units from the one at `first` in the block that `bytes` starts with. If a block has several units, that is a multiple of
    /// those in a register.
    fn unpack<S: Simd>(simd: S, bytes: &[u8], first: usize) -> Unpacked<S>;

    /// As [`Self::unpack`], for the units from `first` in a row.
    #[inline(always)]
    fn in_row<S: Simd>(simd: S, row: &[u8], first: usize) -> Unpacked<S> {
        let [len, size] = Self::BLOCK;
        Self::unpack(simd, &row[first / len * size..][..units::<S>().div_ceil(len) * size], first % len)
    }
}

#[inline(always)]
fn words<S: Simd>(bytes: S::u8s) -> S::u32s {
    bytes.bitcast()
}

/// The bits of each byte that `mask` keeps after a shift to the right.
#[inline(always)]
fn field<S: Simd>(bytes: S::u8s, shifts: S::u32s, mask: u8) -> S::u8s {
    (words::<S>(bytes) >> shifts).bitcast::<S::u8s>() & mask
}

/// A number for each unit of a register, in each of its four words.
#[inline(always)]
fn per_unit<S: Simd>(simd: S, word: impl Fn(usize) -> usize) -> S::u32s {
    SimdBase::from_fn(
        simd,
        #[inline(always)]
        |lane| word(lane / 4) as u32,
    )
}

/// Bytes whose low four bits are the first 16 numbers, and whose high four are the last.
#[inline(always)]
fn nibbles<S: Simd>(bytes: S::u8s) -> [S::u8s; 2] {
    [bytes & 15, (words::<S>(bytes) >> 4).bitcast::<S::u8s>() & 15]
}

/// A block of 32 numbers: `f16` scale, `f16` minimum if any, 32 fifth bits if any, and 16 bytes of nibbles.
///
/// The nibbles start at `AT`, which is `SIZE - 16`.
pub(super) struct Nibbles<const SIZE: usize, const AT: usize>;

impl<const SIZE: usize, const AT: usize> Nibbles<SIZE, AT> {
    const HAS_MINIMUM: bool = SIZE.is_multiple_of(4);
    const HAS_FIFTH_BITS: bool = SIZE > 20;
}

impl<const SIZE: usize, const AT: usize> Format for Nibbles<SIZE, AT> {
    const EXTRA: Extra = if Self::HAS_MINIMUM { Extra::Minimum } else { Extra::Nothing };
    const BLOCK: [usize; 2] = [1, SIZE];

    fn offset<S: Simd>() -> i32 {
        match (Self::HAS_MINIMUM, Self::HAS_FIFTH_BITS) {
            (true, _) => 0,
            (false, false) => 8,
            (false, true) => 16,
        }
    }

    #[inline(always)]
    fn unpack<S: Simd>(simd: S, bytes: &[u8], _: usize) -> Unpacked<S> {
        let mut numbers = nibbles::<S>(fields::<SIZE, AT, S>(simd, bytes));
        if Self::HAS_FIFTH_BITS {
            let bits = gather(simd, bytes, |unit| unit * SIZE + SIZE - 20);
            let own = <S::u8s>::from_fn(
                simd,
                #[inline(always)]
                |lane| 1 << (lane % 8),
            );
            for (half, numbers) in numbers.iter_mut().enumerate() {
                let order = <S::u8s>::from_fn(
                    simd,
                    #[inline(always)]
                    |lane| (2 * half + lane % 16 / 8) as u8,
                );
                let is_set = (bits.swizzle_dyn_within_blocks(order) & own).simd_eq(own);
                *numbers = is_set.select(*numbers | 16, *numbers);
            }
        }
        let scale = halves::<SIZE, 0, S>(simd, bytes);
        Unpacked {
            numbers,
            scale,
            extra: if Self::HAS_MINIMUM { halves::<SIZE, 2, S>(simd, bytes) } else { scale },
        }
    }
}

/// Q8_0: an `f16` scale and 32 signed bytes.
pub(super) struct Octets;

impl Format for Octets {
    const EXTRA: Extra = Extra::Nothing;
    const SIGNED: bool = true;
    const BLOCK: [usize; 2] = [1, 34];

    fn offset<S: Simd>() -> i32 {
        signed_offset::<S>()
    }

    #[inline(always)]
    fn unpack<S: Simd>(simd: S, bytes: &[u8], _: usize) -> Unpacked<S> {
        let (low, high) =
            (gather(simd, bytes, |unit| unit * 34 + 2), gather(simd, bytes, |unit| unit * 34 + 18));
        let scale = halves::<34, 0, S>(simd, bytes);
        Unpacked { numbers: [signed::<S>(low), signed::<S>(high)], scale, extra: scale }
    }
}

/// For each unit, as a word, one of the 16 `bytes`.
#[inline(always)]
fn pick<S: Simd>(simd: S, bytes: S::u8s, first: usize, step: usize) -> S::u32s {
    let order = per_unit(simd, |unit| unit * step * 0x0101_0101) + (first * 0x0101_0101) as u32;
    words::<S>(bytes.swizzle_dyn_within_blocks(order.bitcast::<S::u8s>()))
}

#[inline(always)]
fn floats<S: Simd>(words: S::u32s) -> S::f32s {
    words.bitcast::<S::i32s>().to_float()
}

/// Q4_K and Q5_K: two `f16` factors, 12 bytes with a 6-bit scale and minimum for each unit, 32 bytes of fifth bits if any,
/// and 128 bytes in which each two units share 32.
pub(super) struct SuperNibbles<const SIZE: usize>;

impl<const SIZE: usize> Format for SuperNibbles<SIZE> {
    const EXTRA: Extra = Extra::Minimum;
    const BLOCK: [usize; 2] = [8, SIZE];

    #[inline(always)]
    fn unpack<S: Simd>(simd: S, bytes: &[u8], first: usize) -> Unpacked<S> {
        let (unit, pairs) =
            (per_unit(simd, |unit| unit) + first as u32, &bytes[SIZE - 128 + first / 2 * 32..]);
        let mut numbers = [<S::u8s>::splat(simd, 0); 2];
        for (half, numbers) in numbers.iter_mut().enumerate() {
            *numbers = field::<S>(gather(simd, pairs, |unit| unit / 2 * 32 + 16 * half), (unit & 1) << 2, 15);
            if SIZE > 144 {
                let fifth = field::<S>(gather(simd, bytes, |_| 16 + 16 * half), unit, 1);
                *numbers |= (words::<S>(fifth) << 4).bitcast::<S::u8s>();
            }
        }
        let header = gather(simd, bytes, |_| 0);
        let (scales, minima) = (pick(simd, header, 4 + first % 4, 1), pick(simd, header, 8 + first % 4, 1));
        let (scales, minima) = if first < 4 {
            (scales & 63, minima & 63)
        } else {
            let low = pick(simd, header, 8 + first, 1);
            (low & 15 | (scales >> 2) & 48, (low >> 4) & 15 | (minima >> 2) & 48)
        };
        let scale = floats::<S>(scales) * halves::<0, 0, S>(simd, bytes);
        Unpacked { numbers, scale, extra: -(floats::<S>(minima) * halves::<0, 2, S>(simd, bytes)) }
    }
}

/// Q6_K: for each four units 64 bytes of nibbles, then for each four 32 bytes of two more bits, a signed byte that scales each
/// 16 numbers, and an `f16` factor.
pub(super) struct Sextets;

impl Format for Sextets {
    const EXTRA: Extra = Extra::SecondScale;
    const BLOCK: [usize; 2] = [8, 210];

    fn offset<S: Simd>() -> i32 {
        32
    }

    #[inline(always)]
    fn unpack<S: Simd>(simd: S, bytes: &[u8], first: usize) -> Unpacked<S> {
        let unit = per_unit(simd, |unit| unit) + (first % 4) as u32;
        let (low, high) = (&bytes[first / 4 * 64 + first % 2 * 32..], &bytes[128 + first / 4 * 32..]);
        let (scales, factor) = (gather(simd, bytes, |_| 192), halves::<0, 208, S>(simd, bytes));
        let (mut numbers, mut both) = ([scales; 2], [factor; 2]);
        for half in 0..2 {
            let top = field::<S>(gather(simd, high, |_| 16 * half), unit << 1, 3);
            let nibbles =
                field::<S>(gather(simd, low, |unit| unit % 2 * 32 + 16 * half), (unit & 2) << 1, 15);
            numbers[half] = nibbles | (words::<S>(top) << 4).bitcast::<S::u8s>();
            both[half] *=
                (pick(simd, scales, 2 * first + half, 2).bitcast::<S::i32s>() >> 24).to_float::<S::f32s>();
        }
        Unpacked { numbers, scale: both[0], extra: both[1] }
    }
}
