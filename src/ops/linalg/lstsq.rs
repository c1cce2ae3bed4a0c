//! The ops that take small singular values for zero: least squares, the pseudo-inverse and the rank.

use super::summary::Summary;
use crate::backend::{Backend, JoinBackend};
use crate::cpu::linalg::factor::kernels::{Lstsq, Pinv};
use crate::dtype::{DType, Element, Inexact, ToFloat, Upcast};
use crate::error::{Result, ensure, fallible};
use crate::shape::{Matrix, RightHandSide, Shape};
use crate::tensor::Tensor;

/// The rounding error of the singular values of such matrices, as a fraction of the largest.
#[inline]
fn default_rtol(dims: &[usize], dtype: DType) -> f64 {
    let epsilon = if matches!(dtype, DType::F64 | DType::C128) { f64::EPSILON } else { f32::EPSILON.into() };
    epsilon * dims.iter().rev().take(2).fold(0, |longest, &len| len.max(longest)) as f64
}

/// As [`default_rtol`], for an op that works in double precision. Integers are then exact, and a matrix of narrower floats
/// is uncertain only by the rounding of its elements.
#[inline]
fn double_rtol(dims: &[usize], dtype: DType) -> f64 {
    let rounding = if matches!(dtype.working(), DType::F32 | DType::C64) { 4.0 * f32::EPSILON } else { 0.0 };
    default_rtol(dims, DType::F64).max(rounding.into())
}

#[inline]
fn checked(rtol: f64) -> Result<f64> {
    ensure!(rtol >= 0.0, Value, "`rtol` must be 0 or more, but is {rtol}");
    Ok(rtol)
}

/// # Least squares
///
/// These need the feature `linalg`. They take a singular value for zero if it is at most `rtol` times the largest. The
/// [manual](crate::manual::linalg#what-fails) has each default. `lstsq` and `pinv` compute in double precision.
impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Returns the `x` for which `self.matmul(&x)` is nearest to `b`, and of several such the shortest. The matrix may
    /// have any shape and rank. As in [`Self::solve`], a `b` of rank 1 is a vector, and leading axes broadcast.
    ///
    /// # Panics
    ///
    /// If the matrix holds NaN or infinity, the iteration does not converge, or lengths known only at run time do not match.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// // The line through (0, 1), (1, 3) and (2, 5).
    /// let powers = tensor![[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]];
    /// assert_close!(powers.lstsq(&tensor![1.0, 3.0, 5.0]), tensor![1.0, 2.0]);
    /// ```
    #[fallible]
    #[inline]
    #[doc(alias("least_squares"))]
    pub fn lstsq<V: Element, Z, D: Backend, U, F: Inexact, O: Shape, C: Backend>(
        &self,
        b: &Tensor<V, Z, D>,
    ) -> Result<Tensor<F, O, C>>
    where
        T: Upcast<V, Output = U>,
        U: ToFloat<Output = F>,
        Z: Shape + RightHandSide<S, Solution = O>,
        B: JoinBackend<D, Output = C>,
    {
        self.solve_by(Lstsq(double_rtol(self.dims(), T::DTYPE)), b, &())
    }

    /// As [`Self::lstsq`], with the given cut-off, which is NumPy's `rcond`.
    ///
    /// # Panics
    ///
    /// As [`Self::lstsq`] does. Also if `rtol` is negative or NaN.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[2.0, 0.0], [0.0, 1e-3]].lstsq_with(&tensor![4.0, 1.0], 0.01), tensor![2.0, 0.0]);
    /// ```
    #[fallible]
    #[inline]
    pub fn lstsq_with<V: Element, Z, D: Backend, U, F: Inexact, O: Shape, C: Backend>(
        &self,
        b: &Tensor<V, Z, D>,
        rtol: f64,
    ) -> Result<Tensor<F, O, C>>
    where
        T: Upcast<V, Output = U>,
        U: ToFloat<Output = F>,
        Z: Shape + RightHandSide<S, Solution = O>,
        B: JoinBackend<D, Output = C>,
    {
        self.solve_by(Lstsq(checked(rtol)?), b, &())
    }

    /// Returns the Moore-Penrose pseudo-inverse of each matrix. Its default `rtol` is never less than NumPy's 1e-15.
    ///
    /// # Panics
    ///
    /// If a matrix holds NaN or infinity, the iteration does not converge, or the rank turns out to be less than 2.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_close!(tensor![[1.0, 1.0]].pinv(), tensor![[0.5], [0.5]]);
    /// ```
    #[fallible]
    #[inline]
    #[doc(alias("pinverse", "pseudo_inverse"))]
    pub fn pinv<F: Inexact, O: Shape>(&self) -> Result<Tensor<F, O, B>>
    where
        T: ToFloat<Output = F>,
        S: Matrix<Output = O>,
    {
        self.factor_one(Pinv(double_rtol(self.dims(), T::DTYPE).max(1e-15)))
    }

    /// As [`Self::pinv`], with the given cut-off.
    ///
    /// # Panics
    ///
    /// As [`Self::pinv`] does. Also if `rtol` is negative or NaN.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[2.0, 0.0], [0.0, 1e-3]].pinv_with(0.01), tensor![[0.5, 0.0], [0.0, 0.0]]);
    /// ```
    #[fallible]
    #[inline]
    pub fn pinv_with<F: Inexact, O: Shape>(&self, rtol: f64) -> Result<Tensor<F, O, B>>
    where
        T: ToFloat<Output = F>,
        S: Matrix<Output = O>,
    {
        self.factor_one(Pinv(checked(rtol)?))
    }

    /// Returns the number of singular values of each matrix that do not count as zero.
    ///
    /// # Panics
    ///
    /// If a matrix holds NaN or infinity, the iteration does not converge, or the rank turns out to be less than 2.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[1.0, 2.0], [2.0, 4.0]].matrix_rank().item(), 1);
    /// ```
    #[fallible]
    #[inline]
    pub fn matrix_rank<F: Inexact, O: Shape>(&self) -> Result<Tensor<i64, O, B>>
    where
        T: ToFloat<Output = F>,
        S: Matrix<Batch = O>,
    {
        self.summarize::<F, _, _>(Summary::Rank(default_rtol(self.dims(), F::DTYPE)))
    }

    /// As [`Self::matrix_rank`], with the given cut-off.
    ///
    /// # Panics
    ///
    /// As [`Self::matrix_rank`] does. Also if `rtol` is negative or NaN.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[2.0, 0.0], [0.0, 1e-3]].matrix_rank_with(0.01).item(), 1);
    /// ```
    #[fallible]
    #[inline]
    pub fn matrix_rank_with<F: Inexact, O: Shape>(&self, rtol: f64) -> Result<Tensor<i64, O, B>>
    where
        T: ToFloat<Output = F>,
        S: Matrix<Batch = O>,
    {
        self.summarize::<F, _, _>(Summary::Rank(checked(rtol)?))
    }
}
