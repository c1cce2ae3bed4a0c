//! Hyperbolic functions and their inverses.

use std::f64::consts::LOG2_E;

use super::exp::{Exponential, exp2_of_product};
use super::log::ln_1p_of_sum;
use super::tables::{SINH, TANH};
use super::vector::Vector;

/// `e^|x| / 2` and `e^-|x| / 2`. The first is finite as long as `cosh(x)` is.
#[inline(always)]
fn half_exponentials<V: Vector>(x: V) -> (V, V) {
    let exponential = Exponential::new(x.abs());
    let rising = exponential.scale(exponential.significand() * 0.5);
    (rising, x.constant(0.25) / rising)
}

#[inline(always)]
pub(crate) fn sinh<V: Vector>(x: V) -> V {
    let size = x.abs();
    let (rising, falling) = half_exponentials(x);
    (rising - falling).when(size.above(1.0), size + size.odd_tail(&SINH)).times_sign(x)
}

#[inline(always)]
pub(crate) fn cosh<V: Vector>(x: V) -> V {
    let (rising, falling) = half_exponentials(x);
    (rising + falling).at_least(x.constant(1.0))
}

#[inline(always)]
pub(crate) fn tanh<V: Vector>(x: V) -> V {
    // From 20 on the result rounds to 1.
    let size = x.abs();
    let (significand, power) =
        exp2_of_product(size.quick_min(x.constant(20.0)), x.constant(2.0 * LOG2_E), 0.0);
    let one = x.constant(1.0);
    let far = one - x.constant(2.0) / significand.mul_add(power, one);
    let square = x * x;
    let near = (size * square).mul_add(square.polynomial(&TANH), size);
    far.when(size.above(0.625), near).times_sign(x)
}

/// `ln(1 + a + b + error)` for `a >= b`; or, where `size` is too large to square, `ln(2 size)`.
#[inline(always)]
fn inverse_from<V: Vector>(size: V, a: V, b: V, error: V) -> V {
    let huge = size.above((1 << 30) as f64);
    let sum = a + b;
    let error = ((a - sum) + b) + error;
    ln_1p_of_sum(size.when(huge, sum), size.constant(-1.0).when(huge, error), size.constant(1.0).only(huge))
}

#[inline(always)]
pub(crate) fn asinh<V: Vector>(x: V) -> V {
    let (size, square) = (x.abs(), x * x);
    // sqrt(1 + x^2) - 1, without the cancellation.
    let excess = square / ((square + 1.0).sqrt() + 1.0);
    inverse_from(size, size, excess, x.constant(-0.0)).times_sign(x)
}

#[inline(always)]
pub(crate) fn acosh<V: Vector>(x: V) -> V {
    let t = x - 1.0;
    let square = t.mul_add(t, t + t);
    let root = square.sqrt();
    let error = root.product_error(root, square) * -0.5 / root.at_least(x.constant(1e-30));
    x.constant(f64::NAN).when(x.below(1.0), inverse_from(x, root, t, error))
}

#[inline(always)]
pub(crate) fn atanh<V: Vector>(x: V) -> V {
    // atanh(a) = ln(1 + 2a / (1 - a)) / 2
    let (size, one) = (x.abs(), x.constant(1.0));
    let (twice, gap) = (size + size, one - size);
    let ratio = twice / gap;
    let excess = ratio.mul_add((one - gap) - size, ratio.product_error(gap, twice));
    (ln_1p_of_sum(ratio, -excess / gap, x.constant(-0.0)) * 0.5).times_sign(x)
}
