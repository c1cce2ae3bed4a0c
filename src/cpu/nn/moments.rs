//! The mean and the scale of a row that is to be normalised, at any distance from zero and at any size.

use crate::cpu::machine::isa::dispatch;
use crate::cpu::reduce::horizontal::{Itself, SquaredFrom, extreme, long_sum};
use crate::math::{Isa, Lane};

/// A row whose normalised values are `(row - mean) * factor`.
pub(super) struct Centred<'a, T> {
    pub(super) row: &'a [T],
    pub(super) mean: T,
    pub(super) factor: T,
    /// `1 / sqrt(variance + eps)`, of the row as it was given.
    pub(super) scale: T,
}

/// An ordinary row takes two passes, and stays where it is. Any other is normalised into `scratch`.
#[inline(always)]
pub(super) fn centre<'a, T: Lane, I: Isa>(
    isa: I,
    row: &'a [T],
    eps: f64,
    scratch: &'a mut Vec<T>,
) -> Centred<'a, T> {
    let count = T::narrow(row.len() as f64);
    let mean = long_sum(isa, row, Itself) / count;
    let variance = long_sum(isa, row, SquaredFrom(mean)) / count;
    let padded = (variance + T::narrow(eps)).widen();
    // Beside this much, the squares that underflowed do not count.
    let least = if T::DOUBLE { 1e-290 } else { 1e-30 };
    // Within four deviations of zero, the mean's rounding error is no more than that of the results.
    if (mean * mean).widen() <= 16.0 * variance.widen() && (least..f64::INFINITY).contains(&padded) {
        let scale = T::narrow(padded.sqrt().recip());
        return Centred { row, mean, factor: scale, scale };
    }
    let scale = normalize_carefully(row, eps, scratch);
    Centred { row: scratch, mean: T::default(), factor: T::narrow(1.0), scale }
}

/// Puts the normalised row in `results`, and returns its scale.
#[inline(never)]
fn normalize_carefully<T: Lane>(row: &[T], eps: f64, results: &mut Vec<T>) -> T {
    let (count, root_eps) = (T::narrow(row.len() as f64), eps.sqrt());
    results.resize(row.len(), T::default());
    dispatch!(isa => {
        let size = extreme::<true, T, _>(isa, row).widen().max(-extreme::<false, T, _>(isa, row).widen());
        // Scaling by a power of two is exact, and brings the sum and the squares within range.
        let limit = T::BIAS as i32 - 1;
        let power = libm::ldexp(1.0, -libm::frexp(size.max(root_eps)).1.clamp(-limit, limit));
        results.iter_mut().zip(row).for_each(|(result, &x)| *result = x * T::narrow(power));
        // The second round takes away the rounding error of the first mean.
        for _ in 0..2 {
            let mean = long_sum(isa, results, Itself) / count;
            results.iter_mut().for_each(|result| *result -= mean);
        }
        let deviation = (long_sum(isa, results, SquaredFrom(T::default())) / count).widen().sqrt();
        // A constant row is zeros by now, and its factor could overflow.
        if deviation != 0.0 || size < root_eps || eps == 0.0 {
            let factor = T::narrow(deviation.hypot(root_eps * power).recip());
            results.iter_mut().for_each(|result| *result *= factor);
        }
        T::narrow((deviation / power).hypot(root_eps).recip())
    })
}
