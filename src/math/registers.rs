//! The three kinds of [`Vector`]: one register, two registers, and one number.

use std::any::TypeId;
use std::mem::MaybeUninit;
use std::ops::{Add, BitAnd, Div, Mul, Neg, Not, Sub};

use fearless_simd::prelude::*;
use num_traits::Float;

use super::MAX_LANES;
use super::isa::{Isa, Register};
use super::vector::{Lane, Mask, Vector};

/// One register of an instruction set that `fearless_simd` has.
#[derive(Clone, Copy)]
pub(crate) struct Portable<T: Lane, S: Simd>(pub(crate) T::Native<S>);

/// The mask of a [`Portable`].
#[derive(Clone, Copy)]
pub(crate) struct PortableMask<T: Lane, S: Simd>(<T::Native<S> as SimdBase<S>>::Mask);

/// Two vectors, or masks, in lockstep, so that one's instructions fill the other's latency.
#[derive(Clone, Copy)]
pub(crate) struct Pair<V>(pub(crate) V, pub(crate) V);

/// One number, for the exact kernels on tensors too small to fill a register.
#[derive(Clone, Copy)]
pub(crate) struct Single<T>(pub(crate) T);

macro_rules! arithmetic {
    ($($Op:ident $op:ident),*) => {$(
        impl<T: Lane, S: Simd> $Op for Portable<T, S> {
            type Output = Self;
            inline! { fn $op(self, other: Self) -> Self { Self(self.0.$op(other.0)) } }
        }
        impl<V: Vector> $Op for Pair<V> {
            type Output = Self;
            inline! { fn $op(self, other: Self) -> Self { Self(self.0.$op(other.0), self.1.$op(other.1)) } }
        }
        impl<T: Lane + Float> $Op for Single<T> {
            type Output = Self;
            inline! { fn $op(self, other: Self) -> Self { Self(self.0.$op(other.0)) } }
        }
        arithmetic!(@constant $Op $op [T: Lane, S: Simd] Portable<T, S>);
        arithmetic!(@constant $Op $op [V: Vector] Pair<V>);
        arithmetic!(@constant $Op $op [T: Lane + Float] Single<T>);
    )*};
    (@constant $Op:ident $op:ident [$($generics:tt)*] $Vector:ty) => {
        impl<$($generics)*> $Op<f64> for $Vector {
            type Output = Self;
            inline! { fn $op(self, other: f64) -> Self { self.$op(self.constant(other)) } }
        }
    };
}
arithmetic!(Add add, Sub sub, Mul mul, Div div);

impl<T: Lane, S: Simd> Portable<T, S> {
    inline! {
        fn integers(self) -> <T::Native<S> as SimdFloat<S>>::Bits { self.0.bitcast() }
    }
}

impl<T: Lane, S: Simd> Vector for Portable<T, S> {
    type Lane = T;
    type Mask = PortableMask<T, S>;
    type Isa = S;
    const LEN: usize = <T::Native<S>>::LEN;

    inline! {
        fn fused() -> bool {
            #[allow(unused_variables, reason = "some targets have no instruction set that fuses")]
            let isa = TypeId::of::<S>();
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            return isa == TypeId::of::<fearless_simd::Avx2>() || isa == TypeId::of::<fearless_simd::Avx512>();
            #[cfg(target_arch = "aarch64")]
            return isa == TypeId::of::<fearless_simd::Neon>();
            #[cfg(not(any(target_arch = "x86", target_arch = "x86_64", target_arch = "aarch64")))]
            return false;
        }
        fn isa(self) -> S { self.0.token() }
        fn load(isa: S, lanes: &[T]) -> Self { Self(SimdBase::from_slice(isa, lanes)) }
        fn store(self, lanes: &mut [T]) { self.0.store_slice(lanes) }
        fn splat(self, value: T) -> Self { Self(SimdBase::splat(self.0.token(), value)) }
        fn mul_add(self, factor: Self, term: Self) -> Self { Self(self.0.mul_add(factor.0, term.0)) }
        fn quick_min(self, other: Self) -> Self { Self(self.0.min(other.0)) }
        fn sqrt(self) -> Self { Self(self.0.sqrt()) }
        fn floor(self) -> Self { Self(self.0.floor()) }
        fn ceil(self) -> Self { Self(self.0.ceil()) }
        fn trunc(self) -> Self { Self(self.0.trunc()) }
        fn round_ties_even(self) -> Self { Self(self.0.round_ties_even()) }
        fn lt(self, other: Self) -> Self::Mask { PortableMask(self.0.simd_lt(other.0)) }
        fn le(self, other: Self) -> Self::Mask { PortableMask(self.0.simd_le(other.0)) }
        fn when(self, mask: Self::Mask, other: Self) -> Self { Self(mask.0.select(self.0, other.0)) }
        fn and(self, other: Self) -> Self { Self((self.integers() & other.integers()).bitcast()) }
        fn or(self, other: Self) -> Self { Self((self.integers() | other.integers()).bitcast()) }
        fn xor(self, other: Self) -> Self { Self((self.integers() ^ other.integers()).bitcast()) }
        fn add_bits(self, other: Self) -> Self { Self((self.integers() + other.integers()).bitcast()) }
        fn shift_left(self, count: u32) -> Self { Self((self.integers() << count).bitcast()) }
        fn shift_right(self, count: u32) -> Self { Self((self.integers() >> count).bitcast()) }
    }
}

impl<S: Simd> Isa for S {
    type F32 = Portable<f32, S>;
    type F64 = Portable<f64, S>;
    const REGISTERS: usize = if cfg!(target_arch = "aarch64") { 32 } else { 16 };

    #[inline(always)]
    fn load_halves<const IS_BF16: bool>(self, bits: &[u16]) -> Self::F32 {
        let bits = &bits[..<S::f32s>::LEN];
        #[cfg(target_arch = "x86_64")]
        if const { size_of::<Self::F32>() == 32 }
            && let Some(avx2) = self.level().as_avx2()
        {
            return Portable(SimdBase::from_slice(
                self,
                super::avx2::widen::<IS_BF16>(avx2, bits).as_slice(),
            ));
        }
        let high = <S::u32s>::from_fn(
            self,
            #[inline(always)]
            |lane| u32::from(bits[lane]),
        ) << 16;
        if IS_BF16 {
            return Portable(high.bitcast());
        }
        // The product moves the exponent's bias, and normalises what was subnormal.
        let size = (high & 0x7fff_0000) >> 3;
        let finite = (size.bitcast::<S::f32s>() * f32::from_bits((127 + 112) << 23)).bitcast::<S::u32s>();
        Portable((size.simd_ge(31 << 23).select(size | 255 << 23, finite) | high & 1 << 31).bitcast())
    }

    #[inline(always)]
    fn enable<R>(self, body: impl FnOnce() -> R) -> R {
        self.vectorize(body)
    }
}

impl<T: Lane, S: Simd> Register for Portable<T, S> {
    inline! {
        fn filled(isa: S, value: T) -> Self { Self(SimdBase::splat(isa, value)) }
        fn quick_max(self, other: Self) -> Self { Self(self.0.max(other.0)) }
        fn ordered(self, other: Self) -> Self::Mask { PortableMask(!(self.0.is_nan() | other.0.is_nan())) }
        fn interleave(self, other: Self) -> (Self, Self) {
            let (low, high) = self.0.interleave(other.0);
            (Self(low), Self(high))
        }
        fn evens(self, other: Self) -> Self { Self(self.0.deinterleave(other.0).0) }

        fn exchange(self, bits: usize) -> Self {
            Self(SimdBase::from_fn(self.0.token(), #[inline(always)] |lane| self.0.as_slice()[lane ^ bits]))
        }
        fn where_bit(self, bit: usize, other: Self) -> Self {
            let source = |lane: usize| if lane & bit != 0 { self.0 } else { other.0 };
            Self(SimdBase::from_fn(self.0.token(), #[inline(always)] |lane| source(lane).as_slice()[lane]))
        }
        fn split(self, mask: Self::Mask) -> ([Self; 2], usize) {
            let bits = mask.0.to_bitmask();
            #[cfg(target_arch = "x86_64")]
            if const { size_of::<Self>() == 32 } && let Some(avx2) = self.0.token().level().as_avx2() {
                let mut bytes = self.0.to_bytes();
                super::avx2::partition::<T>(avx2, bytes.as_mut_slice(), bits as usize);
                return ([Self(Bytes::from_bytes(bytes)); 2], bits.count_ones() as usize);
            }
            ([Self(self.0.compress(mask.0)), Self(self.0.compress(!mask.0).reverse())], bits.count_ones() as usize)
        }
        fn total(self) -> T { self.0.reduce_sum() }
        fn greatest(self) -> T { self.0.reduce_max() }
        fn least(self) -> T { self.0.reduce_min() }

        fn load_first(isa: S, lanes: &[T]) -> Self {
            if lanes.len() == Self::LEN {
                return Self::load(isa, lanes);
            }
            let padded = &mut [T::default(); MAX_LANES][..Self::LEN];
            copy_short(lanes, padded, |&lane| lane);
            Self::load(isa, padded)
        }

        fn store_first(self, lanes: &mut [MaybeUninit<T>]) {
            if lanes.len() == Self::LEN {
                lanes.write_copy_of_slice(self.0.as_slice());
            } else {
                copy_short(self.0.as_slice(), lanes, |&lane| MaybeUninit::new(lane));
            }
        }
    }
}

/// Copies part of a register, one lane at a time: a call to `memcpy` would spill all the others.
#[inline(always)]
fn copy_short<T, U>(source: &[T], target: &mut [U], convert: impl Fn(&T) -> U) {
    for lane in 0..16 {
        if let (Some(slot), Some(value)) = (target.get_mut(lane), source.get(lane)) {
            *slot = convert(value);
        }
    }
}

impl<T: Lane, S: Simd> Neg for Portable<T, S> {
    type Output = Self;
    inline! { fn neg(self) -> Self { Self(-self.0) } }
}

impl<T: Lane, S: Simd> Mask for PortableMask<T, S> {
    inline! { fn all(self) -> bool { self.0.all_true() } }
}

impl<T: Lane, S: Simd> BitAnd for PortableMask<T, S> {
    type Output = Self;
    inline! { fn bitand(self, other: Self) -> Self { Self(self.0 & other.0) } }
}

impl<T: Lane, S: Simd> Not for PortableMask<T, S> {
    type Output = Self;
    inline! { fn not(self) -> Self { Self(!self.0) } }
}

/// Forwards methods to both halves of a [`Pair`].
macro_rules! on_both {
    ($($name:ident($($argument:ident: $Type:ty),*) -> $Output:ty;)*) => {
        inline! {$(
            fn $name(self, $($argument: $Type),*) -> $Output {
                Pair(self.0.$name($($argument.0),*), self.1.$name($($argument.1),*))
            }
        )*}
    };
}

impl<V: Vector> Vector for Pair<V> {
    type Lane = V::Lane;
    type Mask = Pair<V::Mask>;
    type Isa = V::Isa;
    const LEN: usize = 2 * V::LEN;
    const HORNER: bool = V::HORNER;

    inline! {
        fn fused() -> bool { V::fused() }
        fn isa(self) -> V::Isa { self.0.isa() }
        fn load(isa: V::Isa, lanes: &[V::Lane]) -> Self {
            Self(V::load(isa, &lanes[..V::LEN]), V::load(isa, &lanes[V::LEN..]))
        }
        fn store(self, lanes: &mut [V::Lane]) {
            self.0.store(&mut lanes[..V::LEN]);
            self.1.store(&mut lanes[V::LEN..]);
        }
        fn splat(self, value: V::Lane) -> Self {
            let half = self.0.splat(value);
            Self(half, half)
        }
        fn quick_power(self, exponent: Self) -> Option<Self> {
            Some(Self(self.0.quick_power(exponent.0)?, self.1.quick_power(exponent.1)?))
        }
        fn shift_left(self, count: u32) -> Self { Self(self.0.shift_left(count), self.1.shift_left(count)) }
        fn shift_right(self, count: u32) -> Self { Self(self.0.shift_right(count), self.1.shift_right(count)) }
    }

    on_both! {
        mul_add(factor: Self, term: Self) -> Self;
        quick_min(other: Self) -> Self;
        sqrt() -> Self;
        floor() -> Self;
        ceil() -> Self;
        trunc() -> Self;
        round_ties_even() -> Self;
        lt(other: Self) -> Self::Mask;
        le(other: Self) -> Self::Mask;
        when(mask: Self::Mask, other: Self) -> Self;
        and(other: Self) -> Self;
        or(other: Self) -> Self;
        xor(other: Self) -> Self;
        add_bits(other: Self) -> Self;
    }
}

impl<V: Vector> Neg for Pair<V> {
    type Output = Self;
    on_both! { neg() -> Self; }
}

impl<M: Mask> Mask for Pair<M> {
    inline! { fn all(self) -> bool { (self.0 & self.1).all() } }
}

impl<M: Mask> BitAnd for Pair<M> {
    type Output = Self;
    on_both! { bitand(other: Self) -> Self; }
}

impl<M: Mask> Not for Pair<M> {
    type Output = Self;
    on_both! { not() -> Self; }
}

impl<T: Lane + Float> Vector for Single<T> {
    type Lane = T;
    type Mask = bool;
    type Isa = ();
    const LEN: usize = 1;

    inline! {
        fn fused() -> bool { false }
        fn isa(self) {}
        fn load((): (), lanes: &[T]) -> Self { Self(lanes[0]) }
        fn store(self, lanes: &mut [T]) { lanes[0] = self.0 }
        fn splat(self, value: T) -> Self { Self(value) }
        fn mul_add(self, factor: Self, term: Self) -> Self { self * factor + term }
        fn quick_min(self, other: Self) -> Self { self.at_most(other) }
        fn sqrt(self) -> Self { Self(self.0.sqrt()) }
        fn floor(self) -> Self { Self(self.0.floor()) }
        fn ceil(self) -> Self { Self(self.0.ceil()) }
        fn trunc(self) -> Self { Self(self.0.trunc()) }
        fn round_ties_even(self) -> Self { Self(T::narrow(self.0.widen().round_ties_even())) }
        fn lt(self, other: Self) -> bool { self.0 < other.0 }
        fn le(self, other: Self) -> bool { self.0 <= other.0 }
        fn when(self, mask: bool, other: Self) -> Self { if mask { self } else { other } }
        fn and(self, other: Self) -> Self { self.bit_pattern(self.0.bits() & other.0.bits()) }
        fn or(self, other: Self) -> Self { self.bit_pattern(self.0.bits() | other.0.bits()) }
        fn xor(self, other: Self) -> Self { self.bit_pattern(self.0.bits() ^ other.0.bits()) }
        fn add_bits(self, other: Self) -> Self { self.bit_pattern(self.0.bits().wrapping_add(other.0.bits())) }
        fn shift_left(self, count: u32) -> Self { self.bit_pattern(self.0.bits() << count) }
        fn shift_right(self, count: u32) -> Self { self.bit_pattern(self.0.bits() >> count) }
    }
}

impl<T: Lane> Neg for Single<T> {
    type Output = Self;
    inline! { fn neg(self) -> Self { Self(-self.0) } }
}

impl Mask for bool {
    inline! { fn all(self) -> bool { self } }
}
