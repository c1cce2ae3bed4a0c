//! Square linear systems, inverses and determinants.

use crate::backend::{Backend, JoinBackend};
use crate::cpu::linalg::factor::kernels::{Det, Inv, Slogdet, Solve};
use crate::dtype::{Element, Inexact, Real, ToFloat, ToReal, Upcast};
use crate::error::{Result, fallible};
use crate::shape::{MatMul, Matrix, SameDim, Shape};
use crate::tensor::Tensor;

/// # Linear systems
///
/// These use Gaussian elimination with partial pivoting, on the last two axes. Integers give `f32`. The
/// [manual](crate::manual::linalg) says which call suits which matrix.
impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Returns the `x` for which `self.matmul(&x)` is `b`. As there, a `b` of rank 1 is a vector, and leading axes
    /// broadcast. It is more accurate than multiplying by [`Self::inv`].
    ///
    /// # Panics
    ///
    /// If a pivot is exactly zero, so that a matrix is singular, or lengths known only at run time do not match.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[0.0, 2.0], [4.0, 1.0]].solve(&tensor![6.0, 7.0]), tensor![1.0, 3.0]);
    /// ```
    #[fallible]
    #[inline]
    pub fn solve<V: Element, Z: Shape, D: Backend, R, N, U, F: Inexact, O: Shape, C: Backend>(
        &self,
        b: &Tensor<V, Z, D>,
    ) -> Result<Tensor<F, O, C>>
    where
        T: Upcast<V, Output = U>,
        U: ToFloat<Output = F>,
        S: Matrix<Rows = R, Columns = N> + MatMul<Z, Output = O>,
        R: SameDim<N>,
        B: JoinBackend<D, Output = C>,
    {
        self.solve_by(Solve, b, &())
    }

    /// Returns the inverse of each matrix.
    ///
    /// # Panics
    ///
    /// If a pivot is exactly zero, so that a matrix is singular, or the matrices turn out not to be square.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[0.0, 2.0], [4.0, 0.0]].inv(), tensor![[0.0, 0.25], [0.5, 0.0]]);
    /// ```
    #[fallible]
    #[inline]
    #[doc(alias = "inverse")]
    pub fn inv<R, N, F: Inexact>(&self) -> Result<Tensor<F, S, B>>
    where
        T: ToFloat<Output = F>,
        S: Matrix<Rows = R, Columns = N>,
        R: SameDim<N>,
    {
        self.factor_one(Inv)
    }

    /// Returns the determinant of each matrix. It is found in double precision, and overflows only if the result does.
    ///
    /// # Panics
    ///
    /// If the matrices turn out not to be square.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[0.0, 2.0], [4.0, 1.0]].det().item(), -8.0);
    /// ```
    #[fallible]
    #[inline]
    #[doc(alias = "determinant")]
    pub fn det<R, N, F: Inexact, O: Shape>(&self) -> Result<Tensor<F, O, B>>
    where
        T: ToFloat<Output = F>,
        S: Matrix<Batch = O, Rows = R, Columns = N>,
        R: SameDim<N>,
    {
        self.factor_one(Det)
    }

    /// Returns the sign of each determinant and the logarithm of its absolute value, which stay in range where the
    /// determinant does not. A singular matrix gives 0 and negative infinity. A complex sign has absolute value 1.
    ///
    /// # Panics
    ///
    /// If the matrices turn out not to be square.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let (sign, ln_abs) = tensor![[0.0, 1e30], [1e30, 0.0]].slogdet();
    /// assert_eq!(sign.item(), -1.0);
    /// assert_close!(ln_abs, Tensor::scalar(60.0 * 10f32.ln()));
    /// ```
    #[fallible]
    #[inline]
    #[doc(alias = "logdet")]
    pub fn slogdet<R, N, F: Inexact + ToReal<Output = P>, P: Real, O: Shape>(
        &self,
    ) -> Result<(Tensor<F, O, B>, Tensor<P, O, B>)>
    where
        T: ToFloat<Output = F>,
        S: Matrix<Batch = O, Rows = R, Columns = N>,
        R: SameDim<N>,
    {
        self.factor_two(Slogdet)
    }
}
