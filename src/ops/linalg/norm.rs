//! Matrix norms and condition numbers.

use super::summary::{MatrixNorm, Summary};
use crate::backend::Backend;
use crate::dtype::{Element, Inexact, Real, ToFloat, ToReal};
use crate::error::{Result, fallible};
use crate::shape::{Matrix, Shape};
use crate::tensor::Tensor;

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Returns a norm of each matrix, which is 0 for an empty one. It needs the feature `linalg`.
    ///
    /// # Panics
    ///
    /// If the norm is made of singular values and a matrix holds NaN or infinity, or if the rank turns out to be less
    /// than 2.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// use tenshape::MatrixNorm;
    ///
    /// let a = tensor![[3.0, 0.0], [0.0, -4.0]];
    /// assert_eq!(a.matrix_norm(MatrixNorm::Frobenius).item(), 5.0);
    /// assert_eq!(a.matrix_norm(MatrixNorm::Nuclear).item(), 7.0);
    /// ```
    #[fallible]
    #[inline]
    pub fn matrix_norm<F: Inexact + ToReal<Output = P>, P: Real, O: Shape>(
        &self,
        norm: MatrixNorm,
    ) -> Result<Tensor<P, O, B>>
    where
        T: ToFloat<Output = F>,
        S: Matrix<Batch = O>,
    {
        self.summarize::<F, _, _>(Summary::Norm(norm))
    }

    /// Returns the condition number of each matrix: its largest singular value over its least. A singular matrix
    /// gives infinity or a huge number, and an empty one 0. It needs the feature `linalg`.
    ///
    /// # Panics
    ///
    /// If a matrix holds NaN or infinity, the iteration does not converge, or the rank turns out to be less than 2.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[8.0, 0.0], [0.0, -2.0]].cond().item(), 4.0);
    /// ```
    #[fallible]
    #[inline]
    #[doc(alias("condition_number"))]
    pub fn cond<F: Inexact + ToReal<Output = P>, P: Real, O: Shape>(&self) -> Result<Tensor<P, O, B>>
    where
        T: ToFloat<Output = F>,
        S: Matrix<Batch = O>,
    {
        self.summarize::<F, _, _>(Summary::Condition)
    }
}
