//! Numbers that keep their exponent apart, so that no step of a long product overflows or underflows.

use std::num::FpCategory;
use std::ops::{Add, Div, Mul, Neg, Sub};

use num_complex::Complex;

/// The arithmetic that `f64`, `Complex<f64>` and their [`Wide`] forms share.
pub(crate) trait Field:
    Copy
    + From<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    /// A key that orders numbers of one type by size, with NaN greatest.
    fn size_key(self) -> (i64, u64);

    fn is_zero(self) -> bool;
}

/// What a [`Wide`] number scales.
pub(crate) trait Significand: Field {
    /// The size of the larger part.
    fn size(self) -> f64;

    /// Multiplies by `2^exponent`.
    fn scaled(self, exponent: i64) -> Self;
}

impl<S: Significand> Field for S {
    #[inline]
    fn is_zero(self) -> bool {
        self.size() == 0.0
    }

    #[inline]
    fn size_key(self) -> (i64, u64) {
        (0, self.size().to_bits())
    }
}

impl Significand for f64 {
    #[inline]
    fn size(self) -> f64 {
        self.abs()
    }

    #[inline]
    fn scaled(self, exponent: i64) -> Self {
        if exponent == 0 { self } else { libm::ldexp(self, exponent.clamp(-4096, 4096) as i32) }
    }
}

impl Significand for Complex<f64> {
    #[inline]
    fn size(self) -> f64 {
        f64::from_bits(self.re.abs().to_bits().max(self.im.abs().to_bits()))
    }

    #[inline]
    fn scaled(self, exponent: i64) -> Self {
        Self::new(self.re.scaled(exponent), self.im.scaled(exponent))
    }
}

/// `significand * 2^exponent`. It rounds as `S` does. The product of two significands is always within range.
#[derive(Clone, Copy)]
pub(crate) struct Wide<S> {
    significand: S,
    exponent: i64,
}

impl<S: Significand> Wide<S> {
    #[inline]
    pub(crate) fn new(value: S) -> Self {
        Self::scaled(value, 0)
    }

    #[inline]
    fn scaled(value: S, exponent: i64) -> Self {
        let plain = Self { significand: value, exponent };
        if (1e-100..1e100).contains(&value.size()) || value.is_zero() { plain } else { plain.normalized() }
    }

    /// The same number with a significand from 0.5 to 1, unless it is zero, infinite or NaN.
    fn normalized(self) -> Self {
        let more = i64::from(libm::frexp(self.significand.size()).1);
        Self { significand: self.significand.scaled(-more), exponent: self.exponent + more }
    }

    /// The nearest plain number.
    #[inline]
    pub(crate) fn value(self) -> S {
        self.significand.scaled(self.exponent)
    }

    /// The product of some factors, which is 1 if there are none.
    #[inline]
    pub(crate) fn product(factors: impl Iterator<Item = S>) -> S {
        factors.map(Self::new).reduce(Mul::mul).map_or(S::from(1.0), Self::value)
    }

    /// The product of the chain rule, which is zero if either factor is, whatever the other.
    #[inline]
    pub(crate) fn times(self, other: Self) -> Self {
        if self.is_zero() || other.is_zero() { Self::from(0.0) } else { self * other }
    }
}

impl<S: Significand> Field for Wide<S> {
    #[inline]
    fn is_zero(self) -> bool {
        self.significand.is_zero()
    }

    fn size_key(self) -> (i64, u64) {
        let Self { significand, exponent } = self.normalized();
        let size = significand.size();
        let exponent = match size.classify() {
            FpCategory::Zero => i64::MIN,
            FpCategory::Subnormal | FpCategory::Normal => exponent,
            FpCategory::Infinite | FpCategory::Nan => i64::MAX,
        };
        (exponent, size.to_bits())
    }
}

impl<S: Significand> From<f64> for Wide<S> {
    #[inline]
    fn from(value: f64) -> Self {
        Self::new(S::from(value))
    }
}

impl<S: Significand> Mul for Wide<S> {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        Self::scaled(self.significand * other.significand, self.exponent + other.exponent)
    }
}

impl<S: Significand> Div for Wide<S> {
    type Output = Self;

    #[inline]
    fn div(self, other: Self) -> Self {
        Self::scaled(self.significand / other.significand, self.exponent - other.exponent)
    }
}

impl<S: Significand> Add for Wide<S> {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        if self.is_zero() || other.is_zero() {
            return if self.is_zero() { other } else { self };
        }
        let exponent = self.exponent.max(other.exponent);
        let aligned = |x: Self| x.significand.scaled(x.exponent - exponent);
        Self::scaled(aligned(self) + aligned(other), exponent)
    }
}

impl<S: Significand> Neg for Wide<S> {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self { significand: -self.significand, ..self }
    }
}

impl<S: Significand> Sub for Wide<S> {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}
