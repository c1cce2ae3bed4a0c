//! The arithmetic that the factorisations are written in.

use std::ops::{Add, Mul, MulAssign, Neg, Sub, SubAssign};

use num_complex::Complex;

use crate::dtype::{Arithmetic, BinaryOp, DType, Element};
use crate::math::{Lane, MAX_LANES, Mask, Register, Single, Vector};

/// One element of a matrix, or the same element of several real matrices, one in each lane of a register.
///
/// No operation fuses a product with a sum, so a matrix gives the same bits in a lane as it does alone.
pub(crate) trait Entry:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Neg<Output = Self>
{
    /// The real or the imaginary part.
    type Part: Vector;
    /// What one lane holds.
    type Number: Number;

    const NUMBER: DType = <Self::Number as Element>::DTYPE;
    const IS_COMPLEX: bool = Self::NUMBER.is_complex();
    const LANES: usize = Self::Part::LEN;

    /// A real entry ignores `im`.
    fn from_parts(re: Self::Part, im: Self::Part) -> Self;
    fn re(self) -> Self::Part;
    fn im(self) -> Self::Part;
    fn over(self, divisor: Self) -> Self;
    fn lane(self, lane: usize) -> Self::Number;
    /// `like` is any value, which proves that the processor has the instructions.
    fn from_lanes(like: Self::Part, lane: impl FnMut(usize) -> Self::Number) -> Self;

    #[inline(always)]
    fn real(re: Self::Part) -> Self {
        Self::from_parts(re, re.constant(0.0))
    }

    #[inline(always)]
    fn conj(self) -> Self {
        Self::from_parts(self.re(), -self.im())
    }

    #[inline(always)]
    fn times(self, factor: Self::Part) -> Self {
        Self::from_parts(self.re() * factor, self.im() * factor)
    }

    #[inline(always)]
    fn over_real(self, divisor: Self::Part) -> Self {
        Self::from_parts(self.re() / divisor, self.im() / divisor)
    }

    /// The sum of the parts' absolute values.
    #[inline(always)]
    fn size(self) -> Self::Part {
        if Self::IS_COMPLEX { self.re().abs() + self.im().abs() } else { self.re().abs() }
    }

    /// The square of the absolute value.
    #[inline(always)]
    fn squared(self) -> Self::Part {
        if Self::IS_COMPLEX { self.re() * self.re() + self.im() * self.im() } else { self.re() * self.re() }
    }

    #[inline(always)]
    fn is_zero(self) -> MaskOf<Self> {
        self.size().le(self.re().constant(0.0))
    }

    /// Takes `self` where `mask` holds, and `other` elsewhere.
    #[inline(always)]
    fn select(self, mask: MaskOf<Self>, other: Self) -> Self {
        Self::from_parts(self.re().when(mask, other.re()), self.im().when(mask, other.im()))
    }
}

pub(super) type MaskOf<X> = <<X as Entry>::Part as Vector>::Mask;

/// An [`Entry`] of one matrix: `f32`, `f64` or a complex number.
pub(crate) trait Number:
    Entry<Number = Self, Part = Single<Self::Float>> + Element + Library + MulAssign + SubAssign
{
    type Float: Lane + num_traits::Float + Number;

    const ZERO: Single<Self::Float>;
}

/// What the library behind the large eigenvalue and singular value decompositions asks of a number.
#[cfg(feature = "linalg")]
pub(crate) trait Library: faer::traits::ComplexField {}
#[cfg(not(feature = "linalg"))]
pub(crate) trait Library {}

macro_rules! numbers {
    ($($Number:ty, $Float:ty: |$re:ident, $im:pat_param| $new:expr, |$x:ident| $parts:expr;)+) => {$(
        impl Entry for $Number {
            type Part = Single<$Float>;
            type Number = Self;

            #[inline(always)]
            fn from_parts(Single($re): Self::Part, Single($im): Self::Part) -> Self {
                $new
            }

            #[inline(always)]
            fn re(self) -> Self::Part {
                let $x = self;
                Single($parts.0)
            }

            #[inline(always)]
            fn im(self) -> Self::Part {
                let $x = self;
                Single($parts.1)
            }

            #[inline(always)]
            fn over(self, divisor: Self) -> Self {
                Self::binary(BinaryOp::Div, &self, &divisor)
            }

            #[inline(always)]
            fn lane(self, _: usize) -> Self {
                self
            }

            #[inline(always)]
            fn from_lanes(_: Self::Part, mut lane: impl FnMut(usize) -> Self) -> Self {
                lane(0)
            }
        }

        impl Number for $Number {
            type Float = $Float;

            const ZERO: Single<$Float> = Single(0.0);
        }

        impl Library for $Number {}
    )+};
}

numbers! {
    f32, f32: |re, _| re, |x| (x, 0.0);
    f64, f64: |re, _| re, |x| (x, 0.0);
    Complex<f32>, f32: |re, im| Complex::new(re, im), |z| (z.re, z.im);
    Complex<f64>, f64: |re, im| Complex::new(re, im), |z| (z.re, z.im);
}

impl<V: Register<Lane: Number>> Entry for V {
    type Part = Self;
    type Number = V::Lane;

    #[inline(always)]
    fn from_parts(re: Self, _: Self) -> Self {
        re
    }

    #[inline(always)]
    fn re(self) -> Self {
        self
    }

    #[inline(always)]
    fn im(self) -> Self {
        self.constant(0.0)
    }

    #[inline(always)]
    fn over(self, divisor: Self) -> Self {
        self / divisor
    }

    #[inline(always)]
    fn lane(self, lane: usize) -> V::Lane {
        lane_of(self, lane)
    }

    #[inline(always)]
    fn from_lanes(like: Self, mut lane: impl FnMut(usize) -> V::Lane) -> Self {
        let lanes = &mut [V::Lane::default(); MAX_LANES][..V::LEN];
        for (k, slot) in lanes.iter_mut().enumerate() {
            *slot = lane(k);
        }
        V::load(like.isa(), lanes)
    }
}

#[inline(always)]
pub(super) fn lane_of<V: Vector>(x: V, lane: usize) -> V::Lane {
    let lanes = &mut [V::Lane::default(); MAX_LANES][..V::LEN];
    x.store(lanes);
    lanes[lane]
}

/// The whole number in the first lane.
#[inline(always)]
pub(super) fn index_in<V: Vector>(x: V) -> usize {
    lane_of(x, 0).widen() as u32 as usize
}

#[inline(always)]
pub(super) fn any(mask: impl Mask) -> bool {
    !(!mask).all()
}

/// Holds in the lanes that hold `index`.
#[inline(always)]
pub(super) fn is_index<V: Vector>(x: V, index: usize) -> V::Mask {
    let index = x.constant(index as f64);
    x.le(index) & index.le(x)
}

/// The gap between 1 and the next number.
#[inline(always)]
pub(super) fn epsilon<V: Vector>(like: V) -> V {
    like.either(f32::EPSILON.into(), f64::EPSILON)
}

/// The least sum of squares that has lost no accuracy to underflow.
#[inline(always)]
pub(super) fn least_square<V: Vector>(like: V) -> V {
    like.either(1e-30, 1e-290)
}

/// The largest size among `values`, or NaN if any is NaN or infinite.
#[inline(always)]
pub(super) fn largest<X: Entry>(zero: X::Part, values: &[X]) -> X::Part {
    let (mut largest, mut poison) = (zero, zero);
    for x in values {
        largest = largest.at_least(x.re().abs().at_least(x.im().abs()));
        poison = poison.or(x.times(zero).size());
    }
    largest + poison
}

/// The power of two that brings a finite `size` to between 2 and 4, or as near as it can.
#[inline(always)]
pub(super) fn rescaling<V: Vector>(size: V) -> V {
    let exponent_bits = size.constant(f64::INFINITY);
    size.at_least(size.either(f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE))
        .and(exponent_bits)
        .xor(exponent_bits)
}

/// The direction of `x`, or 1 if it is zero, and its absolute value.
#[inline(always)]
pub(super) fn polar<X: Entry>(x: X) -> (X, X::Part) {
    let one = x.re().constant(1.0);
    if !X::IS_COMPLEX {
        return (X::real(one.times_sign(x.re()).when(x.re().le(x.re()), x.re())), x.size());
    }
    let scale = rescaling(x.re().abs().at_least(x.im().abs()));
    let length = x.times(scale).squared().sqrt();
    (X::real(one).select(x.is_zero(), x.times(scale).over_real(length)), length / scale)
}
