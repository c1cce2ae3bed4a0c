//! The statistics of an inline tensor's elements. They work in `f64` and round once, as the CPU's kernels do.

use super::inline::pairwise;
use super::repr::INLINE_LEN;
use crate::dtype::{BinaryOp, DType, Element, Scalar, convert};
use crate::math::statistics::{SHRINK, Spread, interpolate, rescaling};

/// The real and imaginary parts of a number.
#[inline(always)]
fn parts<T: Element>(x: &T) -> [f64; 2] {
    if let Scalar::Complex(re, im) = T::to_scalar(x) { [re, im] } else { [convert(x), 0.0] }
}

/// Only the sums and the squares of `f64` parts can leave its range.
const fn is_wide<T: Element>() -> bool {
    matches!(T::DTYPE, DType::F64 | DType::C128)
}

#[inline(always)]
fn sum_of<T>(elements: &[T], term: impl Fn(&T) -> f64) -> f64 {
    pairwise(BinaryOp::Add, 0.0, elements.len(), |k| term(&elements[k]))
}

#[inline(always)]
fn mean_of_part<T: Element>(elements: &[T], part: usize) -> f64 {
    let scaled = |scale: f64| sum_of(elements, |x| parts(x)[part] * scale) / elements.len() as f64 / scale;
    let mean = scaled(1.0);
    if const { is_wide::<T>() } && !mean.is_finite() { scaled(SHRINK) } else { mean }
}

#[inline(always)]
pub fn mean<T: Element>(elements: &[T]) -> Scalar {
    let part = |part| mean_of_part(elements, part);
    if const { T::DTYPE.is_complex() } { Scalar::Complex(part(0), part(1)) } else { Scalar::Float(part(0)) }
}

/// The spread of real elements about their mean.
#[inline(always)]
pub fn spread<T: Element>(elements: &[T]) -> Spread {
    let centre = if elements.is_empty() { 0.0 } else { mean_of_part(elements, 0) };
    let scaled = |scale: f64| {
        let distance = |x: &T| convert::<T, f64>(x) * scale - centre * scale;
        let squares = sum_of(elements, |x| distance(x) * distance(x));
        Spread::new(sum_of(elements, distance), squares, elements.len() as f64, scale)
    };
    let spread = scaled(1.0);
    match rescaling(spread, centre) {
        scale if const { is_wide::<T>() } && scale != 1.0 => scaled(scale),
        _ => spread,
    }
}

#[inline(always)]
pub fn norm<T: Element>(elements: &[T]) -> f64 {
    let squares = sum_of(elements, |x| {
        let [re, im] = parts(x);
        if const { T::DTYPE.is_complex() } { re * re + im * im } else { re * re }
    });
    let is_in_range = (f64::MIN_POSITIVE / f64::EPSILON..f64::MAX).contains(&squares);
    if const { !is_wide::<T>() } || is_in_range || squares.is_nan() {
        squares.sqrt()
    } else {
        elements.iter().flat_map(parts).fold(0.0, f64::hypot)
    }
}

pub fn quantile<T: Element>(elements: &[T], q: f64) -> f64 {
    let sorted = &mut [0.0f64; INLINE_LEN][..elements.len()];
    sorted.iter_mut().zip(elements).for_each(|(slot, x)| *slot = convert(x));
    if sorted.is_empty() || sorted.iter().any(|x| x.is_nan()) {
        return f64::NAN;
    }
    sorted.sort_unstable_by(f64::total_cmp);
    let place = q * (sorted.len() - 1) as f64;
    interpolate(sorted[place as usize], sorted[place.ceil() as usize], place.fract())
}

/// Leaves the greatest element's 1 out of the sum, where it would swamp small terms.
pub fn logsumexp<T: Element>(elements: &[T]) -> f64 {
    let top = elements.iter().map(convert::<T, f64>).fold(f64::NEG_INFINITY, f64::max);
    let ties = sum_of(elements, |x| f64::from(convert::<T, f64>(x) == top));
    let rest = sum_of(elements, |x| {
        Some(convert::<T, f64>(x)).filter(|&x| x != top).map_or(0.0, |x| (x - top).exp())
    });
    (rest + (ties - 1.0)).ln_1p() + top
}
