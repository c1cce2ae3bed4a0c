//! AVX-512 as every processor with it has it: the x86-64-v4 level.
//!
//! `fearless_simd` offers AVX-512 only from Ice Lake on, which would leave Skylake and Cascade Lake servers
//! at half their arithmetic speed.
#![allow(unsafe_code)]

mod power;
mod sqrt;

use std::arch::x86_64::*;
use std::mem::MaybeUninit;
use std::ops::{Add, BitAnd, Div, Mul, Neg, Not, Sub};

use fearless_simd::{Avx2, Level};

use self::sqrt::{sqrt_pd, sqrt_ps};
use super::isa::{Isa, Register};
use super::vector::{Mask, Vector};

/// Exists only on a processor with these instructions, as does every register made from it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Avx512(Avx2);

impl Avx512 {
    pub(crate) fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512cd")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl");
        Level::new().as_avx2().filter(|_| present).map(Self)
    }

    #[inline(always)]
    pub(crate) fn avx2(self) -> Avx2 {
        self.0
    }
}

impl Isa for Avx512 {
    type F32 = F32x16;
    type F64 = F64x8;
    const REGISTERS: usize = 32;

    #[inline(always)]
    fn load_halves<const IS_BF16: bool>(self, bits: &[u16]) -> F32x16 {
        // SAFETY: `self` proves the instructions, and the slice is as long as the register.
        unsafe {
            let bits = _mm256_loadu_si256(bits[..16].as_ptr().cast());
            let high = _mm512_slli_epi32::<16>(_mm512_cvtepu16_epi32(bits));
            F32x16(if IS_BF16 { _mm512_castsi512_ps(high) } else { _mm512_cvtph_ps(bits) }, self)
        }
    }

    #[inline(always)]
    fn enable<R>(self, body: impl FnOnce() -> R) -> R {
        #[inline]
        #[target_feature(enable = "avx512f,avx512bw,avx512cd,avx512dq,avx512vl")]
        #[target_feature(enable = "avx2,bmi1,bmi2,cmpxchg16b,f16c,fma,fxsr,lzcnt,movbe,popcnt,xsave")]
        fn enabled<R>(body: impl FnOnce() -> R) -> R {
            body()
        }
        // SAFETY: `detect` found the first line of features, and `Avx2` proves the second.
        unsafe { enabled(body) }
    }
}

/// Defines methods whose bodies call intrinsics that touch no memory.
macro_rules! on_registers {
    ($(fn $name:ident($($parameters:tt)*) -> $Output:ty $body:block)*) => {$(
        #[inline(always)]
        fn $name($($parameters)*) -> $Output {
            // SAFETY: each method takes an `Avx512` or a register that holds one, so the processor has the
            // instructions, which is all that these intrinsics need.
            unsafe { $body }
        }
    )*};
}

macro_rules! register {
    (
        $Name:ident($raw:ty) of $len:literal $float:ty, mask $bits:ty, index $index:ty;
        $($Op:ident $op:ident $arithmetic:ident),+;
        $set:ident $load:ident $store:ident $fma:ident $min:ident $max:ident $sqrt:ident $round:ident
        $compare:ident $blend:ident $and:ident $or:ident $xor:ident $total:ident $greatest:ident $least:ident
        $to_bits:ident $from_bits:ident $add_bits:ident $left:ident $right:ident $permute:ident $split:ident
        $(; $power:path)?
    ) => {
        #[derive(Clone, Copy)]
        pub(crate) struct $Name($raw, Avx512);

        $(
            impl $Op for $Name {
                type Output = Self;
                on_registers! { fn $op(self, other: Self) -> Self { Self($arithmetic(self.0, other.0), self.1) } }
            }
            impl $Op<f64> for $Name {
                type Output = Self;
                inline! { fn $op(self, other: f64) -> Self { self.$op(self.constant(other)) } }
            }
        )+

        impl Neg for $Name {
            type Output = Self;
            inline! { fn neg(self) -> Self { self.xor(self.constant(-0.0)) } }
        }

        impl Mask for Lanes<$bits> {
            inline! { fn all(self) -> bool { self.0 == <$bits>::MAX } }
        }

        impl Vector for $Name {
            type Lane = $float;
            type Mask = Lanes<$bits>;
            type Isa = Avx512;
            const LEN: usize = $len;
            const HORNER: bool = true;

            inline! {
                fn fused() -> bool { true }
                fn isa(self) -> Avx512 { self.1 }
                fn load(isa: Avx512, lanes: &[$float]) -> Self { Self::load_first(isa, &lanes[..$len]) }
                fn store(self, lanes: &mut [$float]) {
                    // SAFETY: `self` proves the instruction, and the slice is as long as the register.
                    unsafe { $store(lanes[..$len].as_mut_ptr(), <$bits>::MAX, self.0) }
                }
                fn splat(self, value: $float) -> Self { Self::filled(self.1, value) }
                $(fn quick_power(self, exponent: Self) -> Option<Self> { Some($power(self, exponent)) })?
            }

            on_registers! {
                fn mul_add(self, factor: Self, term: Self) -> Self { Self($fma(self.0, factor.0, term.0), self.1) }
                fn quick_min(self, other: Self) -> Self { Self($min(self.0, other.0), self.1) }
                fn sqrt(self) -> Self { Self($sqrt(self.0), self.1) }
                fn floor(self) -> Self { Self($round::<{ QUIET | _MM_FROUND_TO_NEG_INF }>(self.0), self.1) }
                fn ceil(self) -> Self { Self($round::<{ QUIET | _MM_FROUND_TO_POS_INF }>(self.0), self.1) }
                fn trunc(self) -> Self { Self($round::<{ QUIET | _MM_FROUND_TO_ZERO }>(self.0), self.1) }
                fn round_ties_even(self) -> Self { Self($round::<QUIET>(self.0), self.1) }
                fn lt(self, other: Self) -> Self::Mask { Lanes($compare::<_CMP_LT_OQ>(self.0, other.0)) }
                fn le(self, other: Self) -> Self::Mask { Lanes($compare::<_CMP_LE_OQ>(self.0, other.0)) }
                fn when(self, mask: Self::Mask, other: Self) -> Self { Self($blend(mask.0, other.0, self.0), self.1) }
                fn and(self, other: Self) -> Self { Self($and(self.0, other.0), self.1) }
                fn or(self, other: Self) -> Self { Self($or(self.0, other.0), self.1) }
                fn xor(self, other: Self) -> Self { Self($xor(self.0, other.0), self.1) }
                fn add_bits(self, other: Self) -> Self {
                    Self($from_bits($add_bits($to_bits(self.0), $to_bits(other.0))), self.1)
                }
                fn shift_left(self, count: u32) -> Self {
                    Self($from_bits($left($to_bits(self.0), _mm_cvtsi32_si128(count as i32))), self.1)
                }
                fn shift_right(self, count: u32) -> Self {
                    Self($from_bits($right($to_bits(self.0), _mm_cvtsi32_si128(count as i32))), self.1)
                }
            }
        }

        impl Register for $Name {
            const HAS_MASKS: bool = true;

            on_registers! {
                fn filled(isa: Avx512, value: $float) -> Self { Self($set(value), isa) }
                fn quick_max(self, other: Self) -> Self { Self($max(self.0, other.0), self.1) }
                fn ordered(self, other: Self) -> Self::Mask { Lanes($compare::<_CMP_ORD_Q>(self.0, other.0)) }
                fn split(self, mask: Self::Mask) -> ([Self; 2], usize) {
                    ($split(self.0, mask.0).map(#[inline(always)] |lanes| Self(lanes, self.1)), mask.0.count_ones() as usize)
                }
                fn total(self) -> $float { $total(self.0) }
                fn greatest(self) -> $float { $greatest(self.0) }
                fn least(self) -> $float { $least(self.0) }
            }

            #[inline(always)]
            fn interleave(self, other: Self) -> (Self, Self) {
                /// The lanes to take for each half. Those of `other` come after those of `self`.
                const ORDER: [[$index; $len]; 2] = {
                    let (mut order, mut lane) = ([[0; $len]; 2], 0);
                    while lane < 2 * $len {
                        order[lane / $len][lane % $len] = (lane / 2 + lane % 2 * $len) as $index;
                        lane += 1;
                    }
                    order
                };
                // SAFETY: `self` proves the instruction, and any 64 bytes are a register of integers.
                unsafe {
                    let [low, high] = std::mem::transmute::<[[$index; $len]; 2], [__m512i; 2]>(ORDER);
                    (Self($permute(self.0, low, other.0), self.1), Self($permute(self.0, high, other.0), self.1))
                }
            }

            #[inline(always)]
            fn evens(self, other: Self) -> Self {
                let order: [$index; $len] = std::array::from_fn(|lane| 2 * lane as $index);
                // SAFETY: `self` proves the instruction, and any 64 bytes are a register of integers.
                unsafe { Self($permute(self.0, std::mem::transmute::<[$index; $len], __m512i>(order), other.0), self.1) }
            }

            #[inline(always)]
            fn exchange(self, bits: usize) -> Self {
                let (mut order, mut lane) = ([0 as $index; $len], 0);
                while lane < $len {
                    order[lane] = (lane ^ bits) as $index;
                    lane += 1;
                }
                // SAFETY: `self` proves the instruction, and any 64 bytes are a register of integers.
                unsafe { Self($permute(self.0, std::mem::transmute::<[$index; $len], __m512i>(order), self.0), self.1) }
            }

            #[inline(always)]
            fn load_first(isa: Avx512, lanes: &[$float]) -> Self {
                // SAFETY: `isa` proves the instruction. It reads only the masked lanes, which `lanes` has.
                Self(unsafe { $load(first(lanes.len().min($len)) as $bits, lanes.as_ptr()) }, isa)
            }

            #[inline(always)]
            fn overwrite_first(self, lanes: &mut [$float]) {
                // SAFETY: `self` proves the instruction. It writes only the masked lanes, which `lanes` has.
                unsafe { $store(lanes.as_mut_ptr(), first(lanes.len().min($len)) as $bits, self.0) }
            }

            #[inline(always)]
            fn store_first(self, lanes: &mut [MaybeUninit<$float>]) {
                // SAFETY: `self` proves the instruction. It writes only the masked lanes, which `lanes` has.
                unsafe { $store(lanes.as_mut_ptr().cast(), first(lanes.len().min($len)) as $bits, self.0) }
            }
        }
    };
}

/// Rounds to the nearest even number unless a direction is added, and raises no exception.
const QUIET: i32 = _MM_FROUND_NO_EXC;

/// The mask of the first `count` lanes.
#[inline(always)]
fn first(count: usize) -> u32 {
    (1 << count) - 1
}

/// As [`Register::split`]. Shuffles set its pace, and a rotation is one where a reversal would be two.
#[inline]
#[target_feature(enable = "avx512f")]
fn split_ps(x: __m512, mask: u16) -> [__m512; 2] {
    const NUMBERS: [u32; 32] = {
        let (mut lanes, mut lane) = ([0; 32], 0);
        while lane < 32 {
            lanes[lane] = lane as u32;
            lane += 1;
        }
        lanes
    };
    let rotation = &NUMBERS[mask.count_zeros() as usize..][..16];
    // SAFETY: the slice is as long as the register.
    let rotation = unsafe { _mm512_loadu_si512(rotation.as_ptr().cast()) };
    [_mm512_maskz_compress_ps(mask, x), _mm512_permutexvar_ps(rotation, _mm512_maskz_compress_ps(!mask, x))]
}

/// Eight lanes have few enough masks for a table.
#[inline]
#[target_feature(enable = "avx512f")]
fn split_pd(x: __m512d, mask: u8) -> [__m512d; 2] {
    let order = _mm_cvtsi64_si128(super::avx2::SINGLES[usize::from(mask)] as i64);
    [_mm512_permutexvar_pd(_mm512_cvtepu8_epi64(order), x); 2]
}

/// A bit for each lane.
#[derive(Clone, Copy)]
pub(crate) struct Lanes<M>(M);

impl<M: BitAnd<Output = M>> BitAnd for Lanes<M> {
    type Output = Self;
    inline! { fn bitand(self, other: Self) -> Self { Self(self.0 & other.0) } }
}

impl<M: Not<Output = M>> Not for Lanes<M> {
    type Output = Self;
    inline! { fn not(self) -> Self { Self(!self.0) } }
}

register! {
    F32x16(__m512) of 16 f32, mask u16, index u32;
    Add add _mm512_add_ps, Sub sub _mm512_sub_ps, Mul mul _mm512_mul_ps, Div div _mm512_div_ps;
    _mm512_set1_ps _mm512_maskz_loadu_ps _mm512_mask_storeu_ps _mm512_fmadd_ps _mm512_min_ps _mm512_max_ps
    sqrt_ps _mm512_roundscale_ps _mm512_cmp_ps_mask _mm512_mask_blend_ps
    _mm512_and_ps _mm512_or_ps _mm512_xor_ps _mm512_reduce_add_ps _mm512_reduce_max_ps _mm512_reduce_min_ps
    _mm512_castps_si512 _mm512_castsi512_ps _mm512_add_epi32 _mm512_sll_epi32 _mm512_srl_epi32
    _mm512_permutex2var_ps split_ps; power::power
}

register! {
    F64x8(__m512d) of 8 f64, mask u8, index u64;
    Add add _mm512_add_pd, Sub sub _mm512_sub_pd, Mul mul _mm512_mul_pd, Div div _mm512_div_pd;
    _mm512_set1_pd _mm512_maskz_loadu_pd _mm512_mask_storeu_pd _mm512_fmadd_pd _mm512_min_pd _mm512_max_pd
    sqrt_pd _mm512_roundscale_pd _mm512_cmp_pd_mask _mm512_mask_blend_pd
    _mm512_and_pd _mm512_or_pd _mm512_xor_pd _mm512_reduce_add_pd _mm512_reduce_max_pd _mm512_reduce_min_pd
    _mm512_castpd_si512 _mm512_castsi512_pd _mm512_add_epi64 _mm512_sll_epi64 _mm512_srl_epi64
    _mm512_permutex2var_pd split_pd
}

impl Avx512 {
    /// Rounds to the bits of `f16`.
    #[inline(always)]
    pub(crate) fn narrow(self, lanes: &[f32; 16]) -> [u16; 16] {
        // SAFETY: `self` proves the instruction, and any 32 bytes are integers.
        unsafe {
            std::mem::transmute(_mm512_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(F32x16::load(self, lanes).0))
        }
    }

    /// Widens the bits of `f16`.
    #[inline(always)]
    pub(crate) fn widen(self, lanes: &[u16; 16]) -> [f32; 16] {
        // SAFETY: `self` proves the instruction, and any bytes of the right size are a register, or floats.
        unsafe { std::mem::transmute(_mm512_cvtph_ps(std::mem::transmute::<[u16; 16], __m256i>(*lanes))) }
    }
}
