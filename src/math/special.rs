//! The error function, and GELU, which share a fit of the normal distribution's tail.

use std::f64::consts::{FRAC_2_SQRT_PI, LOG2_E, SQRT_2};

use super::exp::{Exponential, exp2_of_product};
use super::tables::{ERF, NORMAL_TAIL};
use super::vector::{Lane, Mask, Vector};

/// The normal density at zero.
const PEAK: f64 = 0.5 * FRAC_2_SQRT_PI / SQRT_2;

/// Where the fit ends. Beyond it the tail is far below the rounding of 1.
#[inline(always)]
fn tail_end<V: Vector>(x: V) -> V {
    x.either(6.0, 9.0)
}

/// Two factors whose product is `2^doublings` times the chance that a normal variable exceeds `a`.
#[inline(always)]
fn normal_tail<V: Vector>(a: V, doublings: f64) -> (V, V) {
    exp2_of_product(a, a.polynomial(&NORMAL_TAIL), doublings - 1.0)
}

#[inline(always)]
pub(crate) fn erf<V: Vector>(x: V) -> V {
    let size = x.abs();
    let (significand, power) = normal_tail((size * SQRT_2).quick_min(tail_end(x)), 1.0);
    let far = (-significand).mul_add(power, x.constant(1.0));
    let near = size.mul_add((x * x).polynomial(&ERF), size);
    far.when(size.above(1.0), near).times_sign(x)
}

#[inline(always)]
pub(crate) fn gelu<V: Vector>(x: V) -> V {
    // x Phi(x) = max(x, 0) - |x| Phi(-|x|). Zeroing `size` drops the second term, also for infinities.
    let size = x.abs().only(x.abs().lt(tail_end(x)));
    let (significand, power) = normal_tail(size, 0.0);
    (-size * power).mul_add(significand, x.at_least(x.constant(-0.0)))
}

/// The derivative of [`gelu`]: `Phi(x) + x phi(x)`. As in PyTorch, it is NaN at the infinities.
#[inline(always)]
pub(crate) fn gelu_slope<V: Vector>(x: V) -> V {
    let near = x.abs().lt(tail_end(x));
    let size = x.abs().only(near);
    let (significand, power) = normal_tail(size, 0.0);
    let (bell, bell_power) = exp2_of_product(size, size * (-0.5 * LOG2_E), 0.0);
    let density = bell * bell_power * PEAK;
    // The slope at `-|x|`. Those at `x` and `-x` add up to 1.
    let below = (significand * power - size * density).when(near, x * 0.0);
    let slope = (x.constant(1.0) - below).when(x.above(0.0), below);
    let far_left = x.below(-4.0);
    if (!far_left).all() {
        return slope;
    }
    (gelu_slope_far_left(x.abs()) + x * 0.0).when(far_left, slope)
}

/// The slope at `-a`, for `a` from 4 on, where the fit of the tail keeps few of its digits.
#[inline(always)]
fn gelu_slope_far_left<V: Vector>(a: V) -> V {
    // Beyond this the density underflows.
    let a = a.quick_min(a.either(15.0, 40.0));
    // The tail is the density divided by Laplace's continued fraction, a + 1 / (a + 2 / (a + ..)).
    let (mut numerator, mut denominator) = (a, a.constant(1.0));
    for k in (1..=if V::Lane::DOUBLE { 32 } else { 6 }).rev() {
        (numerator, denominator) = (a.mul_add(numerator, denominator * f64::from(k)), numerator);
    }
    let exponent = a * -0.5 * a;
    let bell = Exponential::new(exponent).nudged((a * -0.5).product_error(a, exponent));
    bell.scale(bell.significand() * (denominator / numerator - a) * PEAK)
}
