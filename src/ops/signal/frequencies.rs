//! The frequencies of a spectrum's bins, and putting zero in their middle.

use crate::backend::Backend;
use crate::dtype::{Element, Float, convert};
use crate::error::{Result, ensure, fallible};
use crate::shape::{BinsLen, Dim, IntoLength, ListedAxes, Shape};
use crate::tensor::{Tensor, checked_dims};

/// The time that `len` samples span.
fn duration(len: usize, spacing: f64) -> Result<f64> {
    ensure!(len != 0, Value, "`len` must be at least 1, but is 0");
    ensure!(
        spacing != 0.0 && spacing.is_finite(),
        Value,
        "`spacing` must be finite and not zero, but is {spacing}"
    );
    Ok(len as f64 * spacing)
}

/// Half the length of each of `axes`, with a sign.
fn halves(dims: &[usize], axes: &[usize], sign: i64) -> Vec<i64> {
    axes.iter().map(|&axis| sign * (dims[axis] / 2) as i64).collect()
}

impl<T: Float, K: Dim> Tensor<T, (K,)> {
    /// Returns the frequency of each bin of the [`fft`](Tensor::fft) of `len` samples that are `spacing` apart. With
    /// a spacing in seconds, they are in hertz. Needs the feature `fft`.
    ///
    /// # Panics
    ///
    /// If `len` is zero, `spacing` is zero or not finite, or memory cannot hold the elements.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(Tensor::fftfreq(4, 0.125), tensor![0.0, 2.0, -4.0, -2.0]);
    /// ```
    #[fallible]
    pub fn fftfreq(len: impl IntoLength<Output = K>, spacing: T) -> Result<Self> {
        let len = checked_dims(&(len,))?[0];
        let duration = duration(len, convert(&spacing))?;
        let cycles = |k: usize| if k < len.div_ceil(2) { k as f64 } else { -((len - k) as f64) };
        Self::from_positions(&[len], |k| convert(&(cycles(k) / duration)))
    }

    /// As [`Self::fftfreq`], for the `len / 2 + 1` bins of [`rfft`](Tensor::rfft).
    ///
    /// # Panics
    ///
    /// If `len` is zero, `spacing` is zero or not finite, or memory cannot hold the elements.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let hertz: Tensor<f32, shape![3]> = Tensor::rfftfreq(Len::<4>, 0.125);
    /// assert_eq!(hertz, tensor![0.0, 2.0, 4.0]);
    /// ```
    #[fallible]
    pub fn rfftfreq<N>(len: impl IntoLength<Output = N>, spacing: T) -> Result<Self>
    where
        N: Dim + BinsLen<Output = K>,
    {
        let len = checked_dims(&(len,))?[0];
        let duration = duration(len, convert(&spacing))?;
        Self::from_positions(&[len / 2 + 1], |k| convert(&(k as f64 / duration)))
    }
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Rolls each of `axes` so that the bin of frequency zero is in its middle. Needs the feature `fft`.
    ///
    /// # Panics
    ///
    /// If an axis given at run time is not there or is repeated.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![0, 1, 2, -2, -1].fftshift(0), tensor![-2, -1, 0, 1, 2]);
    /// ```
    #[fallible]
    pub fn fftshift<At>(&self, axes: impl ListedAxes<S, At>) -> Result<Self> {
        self.try_roll_axes(axes, &halves(self.dims(), &axes.resolve_list(self.dims())?, 1))
    }

    /// Undoes [`Self::fftshift`]. The two differ along an axis of odd length.
    ///
    /// # Panics
    ///
    /// If an axis given at run time is not there or is repeated.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![-2, -1, 0, 1, 2].ifftshift(0), tensor![0, 1, 2, -2, -1]);
    /// ```
    #[fallible]
    pub fn ifftshift<At>(&self, axes: impl ListedAxes<S, At>) -> Result<Self> {
        self.try_roll_axes(axes, &halves(self.dims(), &axes.resolve_list(self.dims())?, -1))
    }
}
