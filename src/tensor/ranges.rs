//! Evenly spaced values.

use super::Tensor;
use super::build::checked_dims;
use crate::dtype::{Float, Real, Scalar, convert};
use crate::error::{Result, ensure, error, fallible};
use crate::shape::{Dim, Dyn, IntoLength};

impl<T: Real> Tensor<T, (Dyn,)> {
    /// Returns `start`, `start + step` and so on, up to but never including `end`. The step may be negative.
    ///
    /// # Panics
    ///
    /// If the step is zero, an argument is not finite, or memory cannot hold the elements.
    /// [`Self::try_arange`] returns that as an error.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(Tensor::arange(5, 0, -2), tensor![5, 3, 1]);
    /// assert_eq!(Tensor::arange(2.0, 2.6, 0.1).len(), 6);
    /// ```
    #[fallible]
    #[inline]
    pub fn arange(start: T, end: T, step: T) -> Result<Self> {
        arange(start, end, step)
    }
}

fn arange<T: Real>(start: T, end: T, step: T) -> Result<Tensor<T, (Dyn,)>> {
    let [from, to, by] = [start, end, step].map(|value| convert::<T, f64>(&value));
    let valid = by != 0.0 && from.is_finite() && to.is_finite() && by.is_finite();
    ensure!(valid, Value, "cannot count from {start} to {end} in steps of {step}");
    let checked = |len: u128| {
        let fits = isize::try_from(len).map(isize::unsigned_abs);
        fits.map_err(|_| error!(Memory, "there are too many steps of {step} from {start} to {end}"))
    };
    if let [Some(from), Some(to), Some(by)] = [start, end, step].map(|value| value.to_i128())
        && T::DTYPE.is_integer()
    {
        let distance = if (to > from) == (by > 0) { to.abs_diff(from) } else { 0 };
        let len = checked(distance.div_ceil(by.unsigned_abs()))?;
        // Each value fits `T`, so the low 64 bits are enough.
        let value = |k: usize| (from as i64).wrapping_add((k as i64).wrapping_mul(by as i64));
        return Tensor::from_positions(&[len], |k| convert(&value(k)));
    }
    // Halving is exact for steps this large, and keeps their multiples from overflowing.
    let scale = if by.abs() > 1e280 { 2.0 } else { 1.0 };
    let value = |k: usize| T::from_scalar(Scalar::Float((from / scale + k as f64 * (by / scale)) * scale));
    // The quotient is rounded, and so is each value, so the last few may reach the end. Values only move
    // towards it, so bisection finds the first that does.
    let (mut inside, mut len) = (0, checked(((to / 2.0 - from / 2.0) / by * 2.0).ceil() as u128)?);
    while inside < len {
        let middle = inside + (len - inside) / 2;
        if if by > 0.0 { value(middle) < end } else { value(middle) > end } {
            inside = middle + 1;
        } else {
            len = middle;
        }
    }
    Tensor::from_positions(&[len], value)
}

/// The value after `k` of the equal `steps` that lead from `start` to `end`.
#[inline]
pub(crate) fn evenly_spaced<T: Float>(start: T, end: T, steps: usize) -> impl Fn(usize) -> T + Copy {
    let [from, to] = [start, end].map(|value| convert::<T, f64>(&value));
    // Halving is exact, and keeps the distance between the ends of the range of `f64` finite.
    let scale = if (to - from).is_finite() { 1.0 } else { 2.0 };
    let (from, step) = (from / scale, (to / scale - from / scale) / steps as f64);
    move |k| convert(&((from + k as i64 as f64 * step) * scale))
}

impl<T: Float, N: Dim> Tensor<T, (N,)> {
    /// Returns `len` evenly spaced values, of which the first is exactly `start` and the last exactly `end`.
    /// `len` is a `usize`, `Len::<3>`, `shape![3]` or `x.dim(axis)`.
    ///
    /// # Panics
    ///
    /// If memory cannot hold the elements. [`Self::try_linspace`] returns that as an error.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(Tensor::linspace(0.0, 1.0, 5), tensor![0.0, 0.25, 0.5, 0.75, 1.0]);
    /// ```
    #[fallible]
    #[inline]
    pub fn linspace(start: T, end: T, len: impl IntoLength<Output = N>) -> Result<Self> {
        let dims = checked_dims(&(len,))?;
        let last = dims[0].saturating_sub(1);
        let spaced = evenly_spaced(start, end, last);
        let value = |k| match k {
            0 => start,
            _ if k == last => end,
            _ => spaced(k),
        };
        Self::from_positions(&dims, value)
    }
}
