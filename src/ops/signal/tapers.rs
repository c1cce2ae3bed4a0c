//! Window functions.

use std::f64::consts::PI;

use crate::dtype::{Float, convert};
use crate::error::{Result, fallible};
use crate::shape::{Dim, IntoLength};
use crate::tensor::{Tensor, checked_dims};

/// The heights of the windows at their edges.
const HANN: f64 = 0.0;
const HAMMING: f64 = 0.08;

#[derive(Clone, Copy)]
enum Ends {
    /// The last sample is one short of the far edge.
    Periodic,
    /// The last sample is on the far edge.
    Symmetric,
}

/// # Window functions
///
/// These need the feature `fft`. A window of length 1 is `[1]`.
impl<T: Float, N: Dim> Tensor<T, (N,)> {
    fn raised_cosine(len: impl IntoLength<Output = N>, edge: f64, ends: Ends) -> Result<Self> {
        let len = checked_dims(&(len,))?[0];
        let period = match ends {
            Ends::Periodic => len,
            Ends::Symmetric => len.saturating_sub(1),
        };
        // Measuring from the nearer edge makes the two halves equal to the last bit.
        let rise = |k: usize| (PI * k.min(period - k) as f64 / period as f64).sin().powi(2);
        Self::from_positions(&[len], |k| convert(&if len == 1 { 1.0 } else { edge + (1.0 - edge) * rise(k) }))
    }

    /// Returns the periodic Hann window, which suits [`stft`](Tensor::stft). It is that of PyTorch and librosa.
    ///
    /// # Panics
    ///
    /// If memory cannot hold the elements.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_close!(Tensor::<f32, _>::hann_window(4), tensor![0.0, 0.5, 1.0, 0.5]);
    /// ```
    #[fallible]
    #[doc(alias("hann", "hannWindow"))]
    pub fn hann_window(len: impl IntoLength<Output = N>) -> Result<Self> {
        Self::raised_cosine(len, HANN, Ends::Periodic)
    }

    /// Returns the symmetric Hann window, which suits the design of filters. It is NumPy's `hanning`.
    ///
    /// # Panics
    ///
    /// If memory cannot hold the elements.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_close!(Tensor::<f32, _>::hann_window_symmetric(5), tensor![0.0, 0.5, 1.0, 0.5, 0.0]);
    /// ```
    #[fallible]
    #[doc(alias("hanning"))]
    pub fn hann_window_symmetric(len: impl IntoLength<Output = N>) -> Result<Self> {
        Self::raised_cosine(len, HANN, Ends::Symmetric)
    }

    /// Returns the periodic Hamming window, which is PyTorch's.
    ///
    /// # Panics
    ///
    /// If memory cannot hold the elements.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_close!(Tensor::<f32, _>::hamming_window(4), tensor![0.08, 0.54, 1.0, 0.54]);
    /// ```
    #[fallible]
    #[doc(alias("hammingWindow"))]
    pub fn hamming_window(len: impl IntoLength<Output = N>) -> Result<Self> {
        Self::raised_cosine(len, HAMMING, Ends::Periodic)
    }

    /// Returns the symmetric Hamming window, which is NumPy's `hamming`.
    ///
    /// # Panics
    ///
    /// If memory cannot hold the elements.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_close!(Tensor::<f32, _>::hamming_window_symmetric(3), tensor![0.08, 1.0, 0.08]);
    /// ```
    #[fallible]
    #[doc(alias("hamming"))]
    pub fn hamming_window_symmetric(len: impl IntoLength<Output = N>) -> Result<Self> {
        Self::raised_cosine(len, HAMMING, Ends::Symmetric)
    }
}
