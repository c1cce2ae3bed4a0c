//! The activations built on the exponential.

use super::exp::{Exponential, exp, exp_m1};
use super::log::ln_1p_of_sum;
use super::vector::{Mask, Vector};

/// `-|x|`, whose exponential cannot overflow.
#[inline(always)]
fn negative<V: Vector>(x: V) -> V {
    x.or(x.constant(-0.0))
}

#[inline(always)]
pub(crate) fn sigmoid<V: Vector>(x: V) -> V {
    let (decay, one) = (Exponential::new(-x), x.constant(1.0));
    let result = one / decay.significand().mul_add(decay.power(), one);
    if decay.ordinary().all() {
        return result;
    }
    // So far out, the smaller term of the denominator is lost in rounding.
    result.when(decay.ordinary(), one.when(x.above(0.0), exp(x)))
}

/// The derivative of [`sigmoid`], which is even.
#[inline(always)]
pub(crate) fn sigmoid_slope<V: Vector>(x: V) -> V {
    let decay = exp(negative(x));
    decay / decay.mul_add(decay + 2.0, x.constant(1.0))
}

/// The derivative of `tanh`.
#[inline(always)]
pub(crate) fn tanh_slope<V: Vector>(x: V) -> V {
    sigmoid_slope(x + x) * 4.0
}

#[inline(always)]
pub(crate) fn softplus<V: Vector>(x: V) -> V {
    let nothing = x.constant(-0.0);
    x.at_least(nothing) + ln_1p_of_sum(exp(negative(x)), nothing, nothing)
}

/// `x * sigmoid(gate)`, given `e^-|gate|`, for a gate with the sign of `x`.
#[inline(always)]
fn gated<V: Vector>(x: V, decay: Exponential<V>) -> V {
    let significand = decay.significand();
    // Scaling last keeps the digits of a product whose second factor alone would be subnormal.
    let numerator = negative(decay.scale(x * significand)).when(x.below(0.0), x);
    numerator / (decay.scale(significand) + 1.0)
}

#[inline(always)]
pub(crate) fn silu<V: Vector>(x: V) -> V {
    gated(x, Exponential::new(negative(x)))
}

#[inline(always)]
pub(crate) fn gelu_tanh<V: Vector>(x: V) -> V {
    // (1 + tanh(u)) / 2 = sigmoid(2u), and 2u = x (linear + cubic x^2). The exponential magnifies the
    // rounding of its argument, so that is carried along.
    let (linear, cubic) = (x.constant(1.5957691216057308), x.constant(0.07135481627260025));
    let linear_error = x.either(-4.534068054340423e-8, -9.96930880911092e-17);
    let (a, bend) = (negative(x), x * x * cubic);
    let slope = linear + bend;
    let gate = a * slope;
    let error = a.mul_add((linear - slope) + bend + linear_error, a.product_error(slope, gate));
    gated(x, Exponential::new(gate).nudged(error))
}

/// `above * x` for positive `x`, and `below * (e^x - 1)` for the rest.
#[inline(always)]
fn exponential_linear<V: Vector>(x: V, above: f64, below: V) -> V {
    (x * above).when(x.above(0.0), exp_m1(negative(x)).abs().times_sign(x) * below)
}

#[inline(always)]
pub(crate) fn elu<V: Vector>(x: V, alpha: V::Lane) -> V {
    exponential_linear(x, 1.0, x.splat(alpha))
}

#[inline(always)]
pub(crate) fn selu<V: Vector>(x: V) -> V {
    exponential_linear(x, 1.0507009873554805, x.constant(1.7580993408473768))
}
