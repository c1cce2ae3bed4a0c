//! The unary kernels on one complex number, with NumPy's branch cuts: on a cut, the sign of the zero part
//! picks the side. Nothing overflows or underflows on the way to a result that fits.
//!
//! The inverse functions and `tanh` use the formulas of W. Kahan, "Branch Cuts for Complex Elementary
//! Functions" (1987).

use std::f64::consts::{FRAC_PI_2, LN_2, LN_10};

use crate::dtype::{Arithmetic, BinaryOp};

type Complex = num_complex::Complex<f64>;

/// Parts beyond this cannot be squared, and 1 is nothing beside them.
const HUGE: f64 = 1e150;

inline! {
    pub(crate) fn neg(z: Complex) -> Complex { -z }
    pub(crate) fn conj(z: Complex) -> Complex { z.conj() }
    pub(crate) fn re(z: Complex) -> f64 { z.re }
    pub(crate) fn im(z: Complex) -> f64 { z.im }
    pub(crate) fn abs(z: Complex) -> f64 { z.re.hypot(z.im) }
    pub(crate) fn is_nan(z: Complex) -> bool { z.re.is_nan() | z.im.is_nan() }
    pub(crate) fn is_infinite(z: Complex) -> bool { z.re.is_infinite() | z.im.is_infinite() }
    pub(crate) fn is_finite(z: Complex) -> bool { z.re.is_finite() & z.im.is_finite() }

    pub(crate) fn square(z: Complex) -> Complex {
        // With equal parts, the sum alone may overflow.
        let cancels = z.re.abs() == z.im.abs() && z.re.is_finite();
        Complex::new(if cancels { 0.0 } else { (z.re - z.im) * (z.re + z.im) }, z.re * z.im * 2.0)
    }
}

/// `i conj(z)`, which turns an odd circular function into its hyperbolic twin and back.
fn swap(z: Complex) -> Complex {
    Complex::new(z.im, z.re)
}

fn is_huge(z: Complex) -> bool {
    z.re.abs() > HUGE || z.im.abs() > HUGE
}

/// Returns `z / 4^n` and `n`, such that the modulus is far from both ends of the range.
fn rescaled(z: Complex) -> (Complex, i32) {
    let size = z.re.abs().max(z.im.abs());
    let n = if size > 1e300 { 1 } else { -50 * i32::from(size < 1e-290) };
    (z * libm::scalbn(1.0, -2 * n), n)
}

fn divide(a: Complex, b: Complex) -> Complex {
    Complex::binary(BinaryOp::Div, &a, &b)
}

pub(crate) fn recip(z: Complex) -> Complex {
    if is_infinite(z) {
        return Complex::new(0_f64.copysign(z.re), -0_f64.copysign(z.im));
    }
    divide(Complex::ONE, z)
}

pub(crate) fn sign(z: Complex) -> Complex {
    match (z.re.is_infinite(), z.im.is_infinite()) {
        (true, false) => Complex::new(z.re.signum(), 0.0),
        (false, true) => Complex::new(0.0, z.im.signum()),
        _ if z == Complex::ZERO => Complex::ZERO,
        _ => {
            let (z, _) = rescaled(z);
            z / abs(z)
        }
    }
}

pub(crate) fn sqrt(z: Complex) -> Complex {
    if z.im.is_infinite() {
        return Complex::new(f64::INFINITY, z.im);
    }
    if z == Complex::ZERO {
        return Complex::new(0.0, z.im);
    }
    let (scaled, n) = rescaled(z);
    let larger = libm::scalbn(((scaled.re.abs() + abs(scaled)) / 2.0).sqrt(), n);
    let smaller = z.im.abs() / (2.0 * larger);
    let (re, im) = if z.re >= 0.0 { (larger, smaller) } else { (smaller, larger) };
    Complex::new(re, im.copysign(z.im))
}

pub(crate) fn rsqrt(z: Complex) -> Complex {
    recip(sqrt(z))
}

/// `e^x * factor`, where `e^x` alone may overflow. A zero factor wins.
fn exp_times(x: f64, factor: f64) -> f64 {
    if factor == 0.0 {
        factor
    } else if x > 700.0 {
        let root = (x / 4.0).exp();
        factor * root * root * root * root
    } else {
        x.exp() * factor
    }
}

pub(crate) fn exp(z: Complex) -> Complex {
    if z.re.is_infinite() && !z.im.is_finite() {
        return if z.re < 0.0 { Complex::ZERO } else { Complex::new(z.re, f64::NAN) };
    }
    let (sin, cos) = z.im.sin_cos();
    Complex::new(exp_times(z.re, cos), exp_times(z.re, sin))
}

pub(crate) fn exp_m1(z: Complex) -> Complex {
    if z.re.abs() > 1.0 {
        return exp(z) - 1.0;
    }
    let (sin, cos) = z.im.sin_cos();
    Complex::new(z.re.exp_m1() * cos - 2.0 * (z.im / 2.0).sin().powi(2), exp_times(z.re, sin))
}

pub(crate) fn sigmoid(z: Complex) -> Complex {
    let decay = exp(if z.re < 0.0 { z } else { -z });
    divide(if z.re < 0.0 { decay } else { Complex::ONE }, decay + 1.0)
}

/// `ln |1 + z|`, which keeps the digits of a result near zero.
fn ln_modulus_near_one(z: Complex) -> f64 {
    let square = z.im * z.im;
    let error = z.im.mul_add(z.im, -square);
    (z.re.mul_add(z.re, 2.0 * z.re + square) + error).ln_1p() / 2.0
}

fn ln_modulus(z: Complex) -> f64 {
    let (scaled, n) = rescaled(z);
    let modulus = abs(scaled);
    if (0.75..1.5).contains(&modulus) {
        let (a, b) = (z.re.abs(), z.im.abs());
        return ln_modulus_near_one(Complex::new(a.max(b) - 1.0, a.min(b)));
    }
    modulus.ln() + f64::from(2 * n) * LN_2
}

pub(crate) fn ln(z: Complex) -> Complex {
    Complex::new(ln_modulus(z), z.arg())
}

pub(crate) fn ln_1p(z: Complex) -> Complex {
    let sum = z + 1.0;
    Complex::new(if abs(z) < 0.5 { ln_modulus_near_one(z) } else { ln_modulus(sum) }, sum.arg())
}

pub(crate) fn log2(z: Complex) -> Complex {
    ln(z) / LN_2
}

pub(crate) fn log10(z: Complex) -> Complex {
    ln(z) / LN_10
}

/// `sinh(x) * a` and `cosh(x) * b`, where the first factors alone may overflow. A zero factor wins.
fn hyperbolic_times(x: f64, a: f64, b: f64) -> (f64, f64) {
    if x.abs() > 700.0 {
        let half = |factor: f64| exp_times(x.abs() / 2.0, exp_times(x.abs() / 2.0, factor) / 2.0);
        return (half(a) * x.signum(), half(b));
    }
    let times = |a: f64, b: f64| if (a == 0.0 || b == 0.0) && (a * b).is_nan() { 0.0 } else { a * b };
    (times(x.sinh(), a), times(x.cosh(), b))
}

pub(crate) fn sinh(z: Complex) -> Complex {
    if z.re.is_infinite() && !z.im.is_finite() {
        return Complex::new(f64::INFINITY, f64::NAN);
    }
    let (re, im) = hyperbolic_times(z.re, z.im.cos(), z.im.sin());
    Complex::new(re, im)
}

pub(crate) fn cosh(z: Complex) -> Complex {
    if z.re.is_infinite() && !z.im.is_finite() {
        return Complex::new(f64::INFINITY, f64::NAN);
    }
    let (im, re) = hyperbolic_times(z.re, z.im.sin(), z.im.cos());
    Complex::new(re, im)
}

pub(crate) fn tanh(z: Complex) -> Complex {
    if z.re.abs() > 22.0 && (z.im.is_finite() || z.re.is_infinite()) {
        let (sin, cos) = if z.im.is_finite() { z.im.sin_cos() } else { (0.0, 0.0) };
        let decay = (-z.re.abs()).exp();
        return Complex::new(z.re.signum(), 4.0 * sin * cos * decay * decay);
    }
    if z.re == 0.0 || z.im == 0.0 {
        return Complex::new(z.re.tanh(), z.im.tan());
    }
    let (tan, sinh) = (z.im.tan(), z.re.sinh());
    let secant_squared = 1.0 + tan * tan;
    Complex::new(secant_squared * z.re.cosh() * sinh, tan) / (1.0 + secant_squared * sinh * sinh)
}

pub(crate) fn sin(z: Complex) -> Complex {
    swap(sinh(swap(z)))
}

pub(crate) fn cos(z: Complex) -> Complex {
    cosh(swap(z.conj()))
}

pub(crate) fn tan(z: Complex) -> Complex {
    swap(tanh(swap(z)))
}

/// `asin(z)`, and the real part of `acos(z)`.
fn arcs(z: Complex) -> (Complex, f64) {
    if is_huge(z) {
        let im = (ln_modulus(z) + LN_2).copysign(z.im);
        return (Complex::new(z.re.atan2(z.im.abs()), im), z.im.abs().atan2(z.re));
    }
    if z.re == 0.0 {
        return (Complex::new(z.re, libm::asinh(z.im)), FRAC_PI_2);
    }
    let (a, b) = (sqrt(-z + 1.0), sqrt(z + 1.0));
    let im = libm::asinh((a.re * b.im).abs() + (a.im * b.re).abs()).copysign(z.im);
    (Complex::new(z.re.atan2(a.re * b.re - a.im * b.im), im), 2.0 * a.re.atan2(b.re))
}

pub(crate) fn asin(z: Complex) -> Complex {
    arcs(z).0
}

pub(crate) fn acos(z: Complex) -> Complex {
    let (asin, re) = arcs(z);
    Complex::new(re, -asin.im)
}

pub(crate) fn asinh(z: Complex) -> Complex {
    swap(asin(swap(z)))
}

pub(crate) fn acosh(z: Complex) -> Complex {
    let acos = acos(z);
    Complex::new(acos.im.abs(), acos.re.copysign(z.im))
}

pub(crate) fn atanh(z: Complex) -> Complex {
    let (x, y) = (z.re.abs(), z.im);
    let (re, im) = if is_huge(z) {
        (recip(z).re, if y.is_nan() { y } else { FRAC_PI_2 })
    } else if x == 0.0 {
        (x, y.atan())
    } else {
        let re = if x == 1.0 && y.abs() < 1.0 / HUGE {
            (LN_2 - y.abs().ln()) / 2.0
        } else {
            (4.0 * x / ((1.0 - x).powi(2) + y * y)).ln_1p() / 4.0
        };
        (re, (2.0 * y).atan2((1.0 - x) * (1.0 + x) - y * y) / 2.0)
    };
    Complex::new(re.copysign(z.re), im.copysign(y))
}

pub(crate) fn atan(z: Complex) -> Complex {
    swap(atanh(swap(z)))
}
