//! Functions of a square matrix.

use crate::backend::Backend;
use crate::cpu::linalg::factor::kernels::{Exp, Power};
use crate::dtype::{Element, Inexact, ToFloat};
use crate::error::{Result, fallible};
use crate::shape::{Matrix, Position, SameDim, Shape};
use crate::tensor::Tensor;

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Returns the product of `exponent` copies of each matrix, by repeated squaring. An exponent of 0 gives the
    /// identity, and a negative one a power of the inverse. Integers give `f32`.
    ///
    /// # Panics
    ///
    /// If the exponent is negative and a matrix is singular, or the matrices turn out not to be square.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[1.0, 1.0], [1.0, 0.0]].matrix_power(10), tensor![[89.0, 55.0], [55.0, 34.0]]);
    /// ```
    #[fallible]
    #[inline]
    pub fn matrix_power<R, N, F: Inexact>(&self, exponent: impl Position) -> Result<Tensor<F, S, B>>
    where
        T: ToFloat<Output = F>,
        S: Matrix<Rows = R, Columns = N>,
        R: SameDim<N>,
    {
        self.factor_one(Power(exponent.widen()))
    }

    /// Returns the exponential of each matrix, `I + A + A²/2 + ..`. A matrix that holds NaN or infinity gives NaN.
    ///
    /// # Panics
    ///
    /// If the matrices turn out not to be square.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let (sin, cos) = 0.5f32.sin_cos();
    /// assert_close!(tensor![[0.0, -0.5], [0.5, 0.0]].matrix_exp(), tensor![[cos, -sin], [sin, cos]]);
    /// ```
    #[fallible]
    #[inline]
    #[doc(alias("expm"))]
    pub fn matrix_exp<R, N, F: Inexact>(&self) -> Result<Tensor<F, S, B>>
    where
        T: ToFloat<Output = F>,
        S: Matrix<Rows = R, Columns = N>,
        R: SameDim<N>,
    {
        self.factor_one(Exp)
    }
}
