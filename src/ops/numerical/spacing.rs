//! The variants of `linspace`.

use crate::cpu::elementwise::functions::powers_of_ten;
use crate::dtype::{Float, convert};
use crate::error::{Result, fallible};
use crate::shape::{Dim, IntoLength};
use crate::tensor::{Tensor, checked_dims, evenly_spaced};

impl<T: Float, N: Dim> Tensor<T, (N,)> {
    /// As [`Self::linspace`], but stops one step short of `end`: NumPy's `endpoint=False`.
    ///
    /// # Panics
    ///
    /// If memory cannot hold the elements.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(Tensor::linspace_exclusive(0.0, 1.0, 4), tensor![0.0, 0.25, 0.5, 0.75]);
    /// ```
    #[fallible]
    #[inline]
    pub fn linspace_exclusive(start: T, end: T, len: impl IntoLength<Output = N>) -> Result<Self> {
        let dims = checked_dims(&(len,))?;
        Self::from_positions(&dims, evenly_spaced(start, end, dims[0]))
    }

    /// Returns `len` powers of 10, whose exponents are evenly spaced from `start` to `end`. For another base, write
    /// `Tensor::scalar(base).pow(Tensor::linspace(start, end, len))`.
    ///
    /// # Panics
    ///
    /// If memory cannot hold the elements.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(Tensor::logspace(0.0, 3.0, 4), tensor![1.0, 10.0, 100.0, 1000.0]);
    /// ```
    #[fallible]
    #[doc(alias("geomspace"))]
    pub fn logspace(start: T, end: T, len: impl IntoLength<Output = N>) -> Result<Self> {
        let exponents = Tensor::<f64, (N,)>::try_linspace(convert(&start), convert(&end), len)?;
        if const { Self::FIXED } {
            return Tensor::scalar(10.0f64).try_pow(exponents)?.converted("logspace");
        }
        Self::typed(powers_of_ten(exponents.into_array())?.cast(T::DTYPE)?)
    }
}
