//! Cholesky's factorisation, and systems whose matrix is a triangle.

use crate::backend::linalg::Triangular;
use crate::backend::{Backend, JoinBackend};
use crate::cpu::linalg::factor::kernels::{Cholesky, SolveCholesky, SolveTriangular};
use crate::dtype::{Element, Inexact, ToFloat, Upcast};
use crate::error::{Result, fallible};
use crate::shape::{Matrix, RightHandSide, SameDim, Shape};
use crate::tensor::Tensor;

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Returns the lower triangle `l` whose product with its conjugate transpose is this matrix, which is symmetric
    /// or Hermitian and positive definite. Only the lower triangle is read.
    ///
    /// # Panics
    ///
    /// If a matrix is not positive definite, holds NaN or infinity, or turns out not to be square.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[4.0, 2.0], [2.0, 10.0]].cholesky(), tensor![[2.0, 0.0], [1.0, 3.0]]);
    /// let error = tensor![[1.0, 2.0], [2.0, 1.0]].try_cholesky().unwrap_err();
    /// assert_eq!(error.to_string(), "cholesky: the matrix is not positive definite: pivot 1 is not positive");
    /// ```
    #[fallible]
    #[inline]
    #[doc(alias("chol", "cho_factor"))]
    pub fn cholesky<R, N, F: Inexact>(&self) -> Result<Tensor<F, S, B>>
    where
        T: ToFloat<Output = F>,
        S: Matrix<Rows = R, Columns = N>,
        R: SameDim<N>,
    {
        self.factor_one(Cholesky)
    }

    /// As [`Self::solve`], for the matrix whose [`cholesky`](Self::cholesky) factor this is.
    ///
    /// # Panics
    ///
    /// If a diagonal element is zero, or lengths known only at run time do not match.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let l = tensor![[4.0, 2.0], [2.0, 10.0]].cholesky();
    /// assert_eq!(l.solve_cholesky(&tensor![8.0, 22.0]), tensor![1.0, 2.0]);
    /// ```
    #[fallible]
    #[inline]
    #[doc(alias("cho_solve", "cholesky_solve"))]
    pub fn solve_cholesky<V: Element, Z, D: Backend, R, N, U, F: Inexact, O: Shape, C: Backend>(
        &self,
        b: &Tensor<V, Z, D>,
    ) -> Result<Tensor<F, O, C>>
    where
        T: Upcast<V, Output = U>,
        U: ToFloat<Output = F>,
        S: Matrix<Rows = R, Columns = N>,
        R: SameDim<N>,
        Z: Shape + RightHandSide<S, Solution = O>,
        B: JoinBackend<D, Output = C>,
    {
        self.solve_by(SolveCholesky, b, &())
    }

    /// As [`Self::solve`], for the lower triangle of this matrix. The rest is not read.
    ///
    /// # Panics
    ///
    /// If a diagonal element is zero, or lengths known only at run time do not match.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[2.0, 0.0], [1.0, 4.0]].solve_lower(&tensor![2.0, 9.0]), tensor![1.0, 2.0]);
    /// ```
    #[fallible]
    #[inline]
    #[doc(alias("solve_triangular"))]
    pub fn solve_lower<V: Element, Z, D: Backend, R, N, U, F: Inexact, O: Shape, C: Backend>(
        &self,
        b: &Tensor<V, Z, D>,
    ) -> Result<Tensor<F, O, C>>
    where
        T: Upcast<V, Output = U>,
        U: ToFloat<Output = F>,
        S: Matrix<Rows = R, Columns = N>,
        R: SameDim<N>,
        Z: Shape + RightHandSide<S, Solution = O>,
        B: JoinBackend<D, Output = C>,
    {
        self.solve_by(SolveTriangular(Triangular::Lower), b, &())
    }

    /// As [`Self::solve`], for the upper triangle of this matrix. The rest is not read.
    ///
    /// # Panics
    ///
    /// If a diagonal element is zero, or lengths known only at run time do not match.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[2.0, 1.0], [0.0, 4.0]].solve_upper(&tensor![4.0, 8.0]), tensor![1.0, 2.0]);
    /// ```
    #[fallible]
    #[inline]
    #[doc(alias("solve_triangular"))]
    pub fn solve_upper<V: Element, Z, D: Backend, R, N, U, F: Inexact, O: Shape, C: Backend>(
        &self,
        b: &Tensor<V, Z, D>,
    ) -> Result<Tensor<F, O, C>>
    where
        T: Upcast<V, Output = U>,
        U: ToFloat<Output = F>,
        S: Matrix<Rows = R, Columns = N>,
        R: SameDim<N>,
        Z: Shape + RightHandSide<S, Solution = O>,
        B: JoinBackend<D, Output = C>,
    {
        self.solve_by(SolveTriangular(Triangular::Upper), b, &())
    }
}
