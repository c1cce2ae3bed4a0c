//! Complex division and powers that neither overflow nor underflow on the way to a result that fits.

use std::hint::select_unpredictable;

use num_complex::Complex;

use super::arithmetic::power_by_squaring;

/// Divides by Smith's method, which never squares a part.
pub(super) fn divide(mut a: Complex<f64>, mut b: Complex<f64>) -> Complex<f64> {
    if b.re == 0.0 && b.im == 0.0 {
        return Complex::new(a.re / 0.0, a.im / 0.0);
    }
    // The sums below reach twice the larger part, and their products must stay clear of the subnormals.
    let scale = rescale(&mut b) / rescale(&mut a);
    smith(a, b) * scale
}

#[inline(always)]
fn smith(a: Complex<f64>, b: Complex<f64>) -> Complex<f64> {
    let is_flat = b.re.abs() >= b.im.abs();
    let pick = |flat: f64, steep: f64| select_unpredictable(is_flat, flat, steep);
    let (large, small, first, second) =
        (pick(b.re, b.im), pick(b.im, b.re), pick(a.re, a.im), pick(a.im, a.re));
    let ratio = small / large;
    Complex::new(first + second * ratio, pick(second - first * ratio, first * ratio - second))
        / (large + small * ratio)
}

/// What [`divide`] gives, with no branch; or a real part of NaN if an operand is near either end of the range.
#[inline(always)]
pub(crate) fn ordinary_quotient(a: Complex<f64>, b: Complex<f64>) -> Complex<f64> {
    let [of_a, of_b] = [a.re.abs() + a.im.abs(), b.re.abs() + b.im.abs()];
    let is_ordinary = ((of_a > 1e-290) | (of_a == 0.0)) & (of_b > 1e-290) & (of_a + of_b < 1e307);
    let quotient = smith(a, b);
    Complex::new(select_unpredictable(is_ordinary, quotient.re, f64::NAN), quotient.im)
}

/// Moves `z` away from either end of the range by a power of two, and returns that factor.
fn rescale(z: &mut Complex<f64>) -> f64 {
    let size = z.re.abs().max(z.im.abs());
    let factor = if size > f64::MAX / 2.0 {
        0.5
    } else if size < f64::MIN_POSITIVE / f64::EPSILON {
        1.0 / (f64::EPSILON * f64::EPSILON)
    } else {
        1.0
    };
    *z *= factor;
    factor
}

/// Raises to a power. Small whole exponents multiply, so that `i` squared is exactly -1.
pub(super) fn power(base: Complex<f64>, exponent: Complex<f64>) -> Complex<f64> {
    if exponent.im == 0.0 && exponent.re.fract() == 0.0 && exponent.re.abs() <= 100.0 {
        let power = power_by_squaring(base, exponent.re.abs() as u64, Complex::ONE, |a, b| a * b);
        return if exponent.re < 0.0 { divide(Complex::ONE, power) } else { power };
    }
    if base == Complex::ZERO {
        return if exponent.re > 0.0 { Complex::ZERO } else { Complex::new(f64::NAN, f64::NAN) };
    }
    (exponent * base.ln()).exp()
}
