//! The unary kernels that keep an integer dtype, on one element. They wrap.

use num_traits::{PrimInt, WrappingMul, WrappingNeg};

pub(crate) use self::{re as ceil, re as conj, re as floor, re as round, re as trunc};

pub(crate) trait Int: PrimInt + WrappingNeg + WrappingMul {}

impl<T: PrimInt + WrappingNeg + WrappingMul> Int for T {}

inline! {
    pub(crate) fn re<T: Int>(x: T) -> T { x }
    pub(crate) fn im<T: Int>(_: T) -> T { T::zero() }
    pub(crate) fn not<T: Int>(x: T) -> T { !x }
    pub(crate) fn neg<T: Int>(x: T) -> T { x.wrapping_neg() }
    pub(crate) fn square<T: Int>(x: T) -> T { x.wrapping_mul(&x) }
    pub(crate) fn clamp<T: Int>(x: T, min: T, max: T) -> T { x.max(min).min(max) }
    pub(crate) fn relu<T: Int>(x: T) -> T { x.max(T::zero()) }

    pub(crate) fn abs<T: Int>(x: T) -> T {
        if x < T::zero() { neg(x) } else { x }
    }

    pub(crate) fn sign<T: Int>(x: T) -> T {
        if x < T::zero() { !T::zero() } else { x.min(T::one()) }
    }

    pub(crate) fn relu6<T: Int>(x: T) -> T {
        relu(x).min(T::from(6).expect("every integer dtype holds 6"))
    }

    pub(crate) fn step<T: Int>(x: T, alpha: T) -> T {
        if x > T::zero() { T::one() } else { alpha }
    }
}
