//! Exponentials: `e^x = 2^n e^r`, with `n` an integer and `|r| <= ln(2) / 2`.

use std::f64::consts::LOG2_E;

use super::tables::{EXP, EXP_M1, EXP2};
use super::vector::{Lane, Mask, Vector};

/// `ln(2)` in two positive parts. The first is short enough to multiply any exponent exactly.
#[inline(always)]
pub(super) fn ln_2<V: Vector>(x: V) -> (V, V) {
    (x.either(0.693145751953125, 0.6931471805592082), x.either(1.428606765330187e-6, 7.371002565167799e-13))
}

/// A number so large that adding it rounds to an integer, which then stands in the low bits, plus the bias.
#[inline(always)]
pub(super) fn rounder<V: Vector>(x: V) -> V {
    x.constant((3_u64 << (V::Lane::FRACTION_BITS - 1)) as f64 + V::Lane::BIAS)
}

/// `2^n`, given `n + rounder`.
#[inline(always)]
fn power_of_two<V: Vector>(rounded: V) -> V {
    rounded.shift_left(V::Lane::FRACTION_BITS)
}

/// An exponential whose power of two is not yet applied, so that it cannot have overflowed or underflowed.
#[derive(Clone, Copy)]
pub(super) struct Exponential<V> {
    x: V,
    /// `n + rounder`.
    rounded: V,
    /// `r = high + low`, where `high` is exact.
    high: V,
    low: V,
    r: V,
}

impl<V: Vector> Exponential<V> {
    #[inline(always)]
    pub(super) fn new(x: V) -> Self {
        let rounded = x.mul_add(x.constant(LOG2_E), rounder(x));
        let n = rounded - rounder(x);
        let (ln_2_high, ln_2_low) = ln_2(x);
        let high = n.mul_add(-ln_2_high, x);
        Self { x, rounded, high, low: n * -ln_2_low, r: n.mul_add(-ln_2_low, high) }
    }

    /// Adds a rounding error of the argument back to it.
    #[inline(always)]
    pub(super) fn nudged(self, error: V) -> Self {
        let low = self.low + error;
        Self { low, r: self.high + low, ..self }
    }

    /// The two parts of `r`, and their rounded sum.
    #[inline(always)]
    pub(super) fn remainder(self) -> (V, V, V) {
        (self.high, self.low, self.r)
    }

    /// `e^r`.
    #[inline(always)]
    pub(super) fn significand(self) -> V {
        let r = self.r;
        (r * r).mul_add(r.polynomial(&EXP), r) + 1.0
    }

    /// Holds where `2^n` is a normal number.
    #[inline(always)]
    pub(super) fn ordinary(self) -> V::Mask {
        self.x.abs().lt(self.x.either(87.0, 708.0))
    }

    /// `2^n`, where [`Self::ordinary`] holds.
    #[inline(always)]
    pub(super) fn power(self) -> V {
        power_of_two(self.rounded)
    }

    /// `value * 2^n`, rounded once. Far out of range it is `+0` or `+inf` whatever `value` is.
    #[inline(always)]
    pub(super) fn scale(self, value: V) -> V {
        let Self { x, rounded, .. } = self;
        let ordinary = self.ordinary();
        let scaled = value * self.power();
        if ordinary.all() {
            return scaled;
        }
        let n = rounded - rounder(x);
        let half = n.mul_add(x.constant(0.5), rounder(x));
        let in_two_steps = value * power_of_two(half) * power_of_two(rounded - (half - rounder(x)));
        let saturated = x.constant(f64::INFINITY).only(x.above(0.0));
        scaled.when(ordinary, saturated.when(x.either(120.0, 800.0).lt(x.abs()), in_two_steps))
    }
}

#[inline(always)]
pub(crate) fn exp<V: Vector>(x: V) -> V {
    let exponential = Exponential::new(x);
    exponential.scale(exponential.significand())
}

#[inline(always)]
pub(crate) fn exp_m1<V: Vector>(x: V) -> V {
    // Below -40 the result rounds to -1.
    let exponential = Exponential::new(x.at_least(x.constant(-40.0)));
    let Exponential { high, low, r, .. } = exponential;
    let tail = (r * r).mul_add(r.polynomial(&EXP_M1), low);
    let power = exponential.power();
    // The terms that cancel are exact, and are added first.
    let mut result = power.mul_add(tail, power.mul_add(high, power - 1.0));
    if !exponential.ordinary().all() {
        result = result.when(exponential.ordinary(), exponential.scale(high + tail + 1.0));
    }
    result.or(x.sign_bit())
}

/// `2^(a * b)` as a significand and a power of two, for a product within the exponent's range.
#[inline(always)]
pub(super) fn exp2_of_product<V: Vector>(a: V, b: V, extra_exponent: f64) -> (V, V) {
    let rounder = rounder(a) + extra_exponent;
    let rounded = a.mul_add(b, rounder);
    let r = a.mul_add(b, rounder - rounded);
    (r.polynomial(&EXP2).mul_add(r, r.constant(1.0)), power_of_two(rounded))
}

/// `e^x` for a weight of a softmax, where `x` is at most about zero, or NaN. Its error is under two units in the last place
/// of 1, and it gives zero in place of most subnormal numbers.
#[inline(always)]
pub(crate) fn exp_of_nonpositive<V: Vector>(x: V) -> V {
    // At this limit the exponent's bits are all zero, and so is the power.
    let (significand, power) = exp2_of_product(x.at_least(x.either(-88.0, -709.0)), x.constant(LOG2_E), 0.0);
    significand * power
}
