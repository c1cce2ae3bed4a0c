//! What the loops share: loads of each source dtype, weighted sums and transposes. All is for use beneath a dispatch.
#![allow(clippy::needless_range_loop, reason = "counted loops unroll, which keeps their arrays in registers")]

use crate::dtype::Element;
use crate::math::{Isa, Lane, Native, Vector};

/// The most lanes in a register.
pub(super) const LANES: usize = 16;

#[inline(always)]
pub(super) fn lanes<T: Lane, I: Isa>(_: I) -> usize {
    Native::<T, I>::LEN
}

/// An element that the kernels read where it lies.
pub(super) trait Source: Element + Copy {
    type Lane: Lane;
    /// How many elements fit in the bits of one lane.
    const PACKED: usize = size_of::<Self::Lane>() / size_of::<Self>();

    /// Converts one element for each lane.
    fn load<I: Isa>(isa: I, elements: &[Self]) -> Native<Self::Lane, I>;

    /// Reads [`Self::PACKED`] elements for each lane, as they are.
    #[inline(always)]
    fn load_packed<I: Isa>(isa: I, elements: &[Self]) -> Native<Self::Lane, I> {
        Self::load(isa, elements)
    }

    /// Converts one of the elements in each lane.
    #[inline(always)]
    fn unpack<V: Vector>(packed: V, _which: usize) -> V {
        packed
    }
}

impl<T: Lane> Source for T {
    type Lane = T;

    #[inline(always)]
    fn load<I: Isa>(isa: I, elements: &[T]) -> Native<T, I> {
        Vector::load(isa, elements)
    }
}

impl Source for u8 {
    type Lane = f32;

    #[inline(always)]
    fn load<I: Isa>(isa: I, bytes: &[u8]) -> Native<f32, I> {
        let (mut floats, len) = ([0.0; LANES], lanes::<f32, I>(isa));
        for k in 0..len {
            floats[k] = bytes[k].into();
        }
        Vector::load(isa, &floats[..len])
    }

    #[inline(always)]
    fn load_packed<I: Isa>(isa: I, bytes: &[u8]) -> Native<f32, I> {
        let (mut words, len) = ([0.0; LANES], lanes::<f32, I>(isa));
        for k in 0..len {
            words[k] = f32::from_le_bytes(bytes.as_chunks().0[k]);
        }
        Vector::load(isa, &words[..len])
    }

    /// A byte in the low bits of 2^23 adds its value to that number.
    #[inline(always)]
    fn unpack<V: Vector>(packed: V, which: usize) -> V {
        let base = packed.constant((1 << 23).into());
        packed.shift_right(8 * which as u32).and(packed.bit_pattern(0xff)).or(base) - base
    }
}

/// One register from `start`, for a caller that may not use its last lanes. Those past the end of `values` are zero.
#[inline(always)]
pub(super) fn load_padded<S: Source, I: Isa>(isa: I, values: &[S], start: usize) -> Native<S::Lane, I> {
    let lanes = lanes::<S::Lane, I>(isa);
    if start < values.len().saturating_sub(lanes) {
        return S::load(isa, &values[start..][..lanes]);
    }
    // A call to `memcpy` would make the caller keep its sums in memory.
    let mut padded = [S::default(); LANES];
    for k in 0..lanes {
        if let Some(&element) = values.get(start + k) {
            padded[k] = element;
        }
    }
    S::load(isa, &padded[..lanes])
}

/// Zeros, of which [`Self::get`] starts on a cache line.
pub(super) struct Aligned<T>(Vec<T>);

impl<T: Lane> Aligned<T> {
    pub(super) fn new(len: usize) -> Self {
        Self(vec![T::default(); len + LANES])
    }

    pub(super) fn get(&mut self) -> &mut [T] {
        let (skipped, len) =
            (self.0.as_ptr().addr().wrapping_neg() % 64 / size_of::<T>(), self.0.len() - LANES);
        &mut self.0[skipped..][..len]
    }
}

/// The sum of each weight times the element that `next` gives.
#[inline(always)]
pub(super) fn weighted_sum<V: Vector>(zero: V, weights: &[V::Lane], mut next: impl FnMut() -> V) -> V {
    weighted_sums(
        zero,
        weights,
        #[inline(always)]
        || [next()],
    )[0]
}

/// Several sums with the same weights. Long ones have two chains each, to hide their latency.
#[inline(always)]
pub(super) fn weighted_sums<V: Vector, const N: usize>(
    zero: V,
    mut weights: &[V::Lane],
    mut next: impl FnMut() -> [V; N],
) -> [V; N] {
    let mut sums = [zero; N];
    if weights.len() >= 8 {
        let mut odd = sums;
        while let [first, second, rest @ ..] = weights {
            sums = mul_add(next(), zero.splat(*first), sums);
            odd = mul_add(next(), zero.splat(*second), odd);
            weights = rest;
        }
        for k in 0..N {
            sums[k] = sums[k] + odd[k];
        }
    }
    while let [weight, rest @ ..] = weights {
        (sums, weights) = (mul_add(next(), zero.splat(*weight), sums), rest);
    }
    sums
}

#[inline(always)]
fn mul_add<V: Vector, const N: usize>(elements: [V; N], weight: V, mut sums: [V; N]) -> [V; N] {
    for k in 0..N {
        sums[k] = elements[k].mul_add(weight, sums[k]);
    }
    sums
}
