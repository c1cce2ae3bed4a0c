//! The statistics of a lane of a fixed tensor. They work in `f64` and round once, as the CPU's kernels do.

use super::lane::{Lane, pairwise};
use crate::backend::UnaryOp;
use crate::cpu::elementwise::unary;
use crate::dtype::{BinaryOp, DType, Element, Scalar, convert};
use crate::math::statistics::{SHRINK, Spread, interpolate, rescaling};
use crate::storage::{Output, Slice, Stack};

/// The real and imaginary parts of a number.
#[inline(always)]
fn parts<T: Element>(x: &T) -> [f64; 2] {
    if let Scalar::Complex(re, im) = T::to_scalar(x) { [re, im] } else { [convert(x), 0.0] }
}

/// Only the sums and the squares of `f64` parts can leave its range.
const fn is_wide<T: Element>() -> bool {
    matches!(T::DTYPE, DType::F64 | DType::C128)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn sum_of<T: Element>(lane: &Lane<'_, T>, term: impl Fn(&T) -> f64) -> f64 {
    pairwise(
        BinaryOp::Add,
        0.0,
        lane.len(),
        #[inline(always)]
        |k| term(lane.get(k)),
    )
}

/// Runs the rare second attempt of a statistic, which would double the code for each shape if it were inlined.
#[cold]
#[inline(never)]
fn rescaled<T, R>(lane: Lane<'_, T>, attempt: impl FnOnce(&Lane<'_, T>) -> R) -> R {
    attempt(&lane)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn mean_of_part<T: Element>(lane: &Lane<'_, T>, part: usize) -> f64 {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn scaled<T: Element>(lane: &Lane<'_, T>, part: usize, scale: f64) -> f64 {
        sum_of(lane, |x| parts(x)[part] * scale) / lane.len() as f64 / scale
    }
    let mean = scaled(lane, part, 1.0);
    if const { is_wide::<T>() } && !mean.is_finite() {
        return rescaled(lane.clone(), move |lane| scaled(lane, part, SHRINK));
    }
    mean
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn mean<T: Element, U: Element>(lane: &Lane<'_, T>, (): ()) -> U {
    U::from_scalar(if const { T::DTYPE.is_complex() } {
        Scalar::Complex(mean_of_part(lane, 0), mean_of_part(lane, 1))
    } else {
        Scalar::Float(mean_of_part(lane, 0))
    })
}

/// The spread of real elements about their mean.
#[cfg_attr(not(debug_assertions), inline(always))]
fn spread<T: Element>(lane: &Lane<'_, T>) -> Spread {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn scaled<T: Element>(lane: &Lane<'_, T>, centre: f64, scale: f64) -> Spread {
        let distance = |x: &T| convert::<T, f64>(x) * scale - centre * scale;
        let squares = sum_of(lane, |x| distance(x) * distance(x));
        Spread::new(sum_of(lane, distance), squares, lane.len() as f64, scale)
    }
    let centre = if lane.len() == 0 { 0.0 } else { mean_of_part(lane, 0) };
    let spread = scaled(lane, centre, 1.0);
    match rescaling(spread, centre) {
        scale if const { is_wide::<T>() } && scale != 1.0 => {
            rescaled(lane.clone(), move |lane| scaled(lane, centre, scale))
        }
        _ => spread,
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn var<T: Element, U: Element>(lane: &Lane<'_, T>, (ddof,): (usize,)) -> U {
    convert(&spread(lane).variance(lane.len(), ddof))
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn std<T: Element, U: Element>(lane: &Lane<'_, T>, (ddof,): (usize,)) -> U {
    convert(&spread(lane).deviation(lane.len(), ddof))
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn norm<T: Element, U: Element>(lane: &Lane<'_, T>, (): ()) -> U {
    let squares = sum_of(lane, |x| {
        let [re, im] = parts(x);
        if const { T::DTYPE.is_complex() } { re * re + im * im } else { re * re }
    });
    let is_in_range = (f64::MIN_POSITIVE / f64::EPSILON..f64::MAX).contains(&squares);
    convert(&if const { !is_wide::<T>() } || is_in_range || squares.is_nan() {
        squares.sqrt()
    } else {
        rescaled(lane.clone(), |lane| {
            // A power of two takes the squares back into range, and rounds nothing that would show in their sum.
            let scale = if squares > 1.0 { 2f64.powi(-600) } else { 2f64.powi(600) };
            sum_of(lane, |x| parts(x).iter().map(|part| (part * scale).powi(2)).sum()).sqrt() / scale
        })
    })
}

pub fn median<T: Element, U: Element>(lane: &Lane<'_, T>, (): ()) -> U {
    quantile(lane, (0.5,))
}

pub fn quantile<T: Element, U: Element>(lane: &Lane<'_, T>, (q,): (f64,)) -> U {
    let stack = &mut Stack::<f64>::new();
    let values = stack.zeros(lane.len());
    values.iter_mut().zip(lane.iter()).for_each(|(slot, x)| *slot = convert(x));
    convert(&quantile_of(values, q))
}

fn quantile_of(values: &mut [f64], q: f64) -> f64 {
    if values.is_empty() || values.iter().any(|x| x.is_nan()) {
        return f64::NAN;
    }
    let place = q * (values.len() - 1) as f64;
    let (_, &mut low, above) = values.select_nth_unstable_by(place as usize, f64::total_cmp);
    let high = above.iter().copied().min_by(f64::total_cmp).filter(|_| place.fract() != 0.0);
    interpolate(low, high.unwrap_or(low), place.fract())
}

/// Leaves the greatest element's 1 out of the sum, where it would swamp small terms.
pub fn logsumexp<T: Element, U: Element>(lane: &Lane<'_, T>, (): ()) -> U {
    let top = lane.iter().map(convert::<T, f64>).fold(f64::NEG_INFINITY, f64::max);
    let ties = sum_of(lane, |x| f64::from(convert::<T, f64>(x) == top));
    let (shifted, weights) = (&mut Stack::<f64>::new(), &mut Stack::<f64>::new());
    let (shifted, weights) = (shifted.zeros(lane.len()), weights.zeros(lane.len()));
    for (slot, x) in shifted.iter_mut().zip(lane.iter().map(convert::<T, f64>)) {
        *slot = if x == top { f64::NEG_INFINITY } else { x - top };
    }
    if lane.is_inline() {
        weights.iter_mut().zip(shifted).for_each(|(weight, x)| *weight = x.exp());
    } else {
        Output::overwrite(weights, |output| unary::on_slice(UnaryOp::Exp, Slice::new(shifted), output));
    }
    let rest = pairwise(BinaryOp::Add, 0.0, weights.len(), |k| weights[k]);
    convert(&((rest + (ties - 1.0)).ln_1p() + top))
}
