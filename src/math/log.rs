//! Logarithms: `ln(x) = k ln(2) + ln(1 + f)`, with `k` an integer and `1 + f` within a factor `sqrt(2)` of 1.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E, LOG10_E};

use super::exp::ln_2;
use super::tables::LN;
use super::vector::{Lane, Mask, Vector};

/// Returns `k` and `f`. Where the logarithm is not finite, `k` is the logarithm and `f` is harmless.
#[inline(always)]
pub(super) fn split<V: Vector>(x: V) -> (V, V) {
    let (k, f) = split_normal(x);
    let smallest = x.either(f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE);
    let (normal, finite) = (smallest.le(x), x.below(f64::INFINITY));
    if (normal & finite).all() {
        return (k, f);
    }
    let (tiny_k, tiny_f) = split_normal(x * (1_u64 << 60) as f64);
    let outside = x.constant(f64::NAN).when(x.below(0.0), x.constant(f64::NEG_INFINITY));
    let k = k.when(normal, (tiny_k - 60.0).when(x.above(0.0), outside));
    (k.when(finite, x), f.when(normal, tiny_f))
}

#[inline(always)]
fn split_normal<V: Vector>(x: V) -> (V, V) {
    let fraction_bits = V::Lane::FRACTION_BITS;
    let start = V::Lane::narrow(FRAC_1_SQRT_2).bits();
    // The addition carries into the exponent exactly when the significand reaches sqrt(2).
    let shifted = x.add_bits(x.bit_pattern(V::Lane::narrow(1.0).bits() - start));
    let significand = shifted.and(x.bit_pattern((1 << fraction_bits) - 1)).add_bits(x.bit_pattern(start));
    // Written into the low bits of this power of two, an integer is added to it.
    let base = (1_u64 << fraction_bits) as f64;
    let k = shifted.shift_right(fraction_bits).or(x.constant(base)) - (base + V::Lane::BIAS);
    (k, significand - 1.0)
}

/// Two factors whose product is `ln(1 + f) - f`.
#[inline(always)]
fn tail<V: Vector>(f: V) -> (V, V) {
    if V::Lane::DOUBLE {
        // A division costs less than the dozen terms that it saves.
        let s = f / (f + 2.0);
        let square = s * s;
        (s, square.mul_add(square.polynomial(&LN), -f))
    } else {
        (f * f, f.polynomial(&LN))
    }
}

/// `k ln(2) + ln(1 + f) + small`.
#[inline(always)]
fn join<V: Vector>(k: V, f: V, small: V) -> V {
    let (ln_2_high, ln_2_low) = ln_2(f);
    let (a, b) = tail(f);
    k.mul_add(ln_2_high, f + a.mul_add(b, k.mul_add(ln_2_low, small)))
}

#[inline(always)]
pub(crate) fn ln<V: Vector>(x: V) -> V {
    let (k, f) = split(x);
    join(k, f, x.constant(-0.0))
}

/// `ln(1 + x + error) + doublings * ln(2)`, where `error` is a rounding error of `x`.
#[inline(always)]
pub(super) fn ln_1p_of_sum<V: Vector>(x: V, error: V, doublings: V) -> V {
    let sum = x + 1.0;
    let (k, f) = split(sum);
    // Where the logarithm is not finite the correction is NaN. Past 2^60 it is nothing, and could be a slow
    // subnormal.
    let matters = k.abs().below(60.0);
    let correction = ((x - (sum - 1.0)) + error).only(matters) / sum;
    join(k + doublings, f, correction.only(matters))
}

#[inline(always)]
pub(crate) fn ln_1p<V: Vector>(x: V) -> V {
    let nothing = x.constant(-0.0);
    ln_1p_of_sum(x, nothing, nothing).or(x.sign_bit())
}

/// `ln(1 + f) * (factor + factor_low) + small`.
#[inline(always)]
fn rebased<V: Vector>(f: V, factor: f64, factor_low: V, small: V) -> V {
    let (a, b) = tail(f);
    let factor = f.constant(factor);
    let small = (a * b).mul_add(factor, f.mul_add(factor_low, small));
    if V::fused() {
        return f.mul_add(factor, small);
    }
    let product = f * factor;
    product + (f.product_error(factor, product) + small)
}

#[inline(always)]
pub(crate) fn log2<V: Vector>(x: V) -> V {
    let (k, f) = split(x);
    k + rebased(f, LOG2_E, x.either(1.925963033500011e-8, 2.0355273740931033e-17), x.constant(-0.0))
}

#[inline(always)]
pub(crate) fn log10<V: Vector>(x: V) -> V {
    let (k, f) = split(x);
    let small = k * x.either(4.605039066518657e-6, 3.694239077158931e-13);
    let rest = rebased(f, LOG10_E, x.either(-1.0103049952192578e-8, 1.098319650216765e-17), small);
    k.mul_add(x.either(0.301025390625, 0.30102999566361177), rest)
}
