//! Eigenvalues and eigenvectors.

use crate::backend::Backend;
use crate::backend::linalg::Vectors;
use crate::cpu::linalg::factor::kernels::{Eig, Eigh};
use crate::dtype::{Element, Inexact, Real, ToComplex, ToFloat, ToReal};
use crate::error::{Result, fallible};
use crate::shape::{Dim, Matrix, SameDim, Shape};
use crate::tensor::Tensor;

/// # Eigenvalues
///
/// These need the feature `linalg`.
impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Returns the eigenvalues of each symmetric or Hermitian matrix in ascending order, and orthonormal eigenvectors
    /// as the columns of a matrix. Only the lower triangle is read. The sign of each vector is arbitrary.
    ///
    /// # Panics
    ///
    /// If a matrix holds NaN or infinity, the iteration does not converge, or the matrices turn out not to be square.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let a = tensor![[2.0, 1.0], [1.0, 2.0]];
    /// let (values, vectors) = a.eigh();
    /// assert_close!(values, tensor![1.0, 3.0]);
    /// assert_close!(a.matmul(&vectors), vectors * values);
    /// ```
    #[fallible]
    #[inline]
    #[doc(alias("symmetric_eigen"))]
    pub fn eigh<Batch, R, C, N: Dim, F: Inexact + ToReal<Output = P>, P: Real, O: Shape>(
        &self,
    ) -> Result<(Tensor<P, O, B>, Tensor<F, S, B>)>
    where
        T: ToFloat<Output = F>,
        S: Matrix<Batch = Batch, Rows = R, Columns = C>,
        R: SameDim<C, Output = N>,
        Batch: Shape<Push<N> = O>,
    {
        self.factor_two(Eigh(Vectors::With))
    }

    /// Returns the eigenvalues of [`Self::eigh`], and spares the work on the vectors.
    ///
    /// # Panics
    ///
    /// If a matrix holds NaN or infinity, the iteration does not converge, or the matrices turn out not to be square.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_close!(tensor![[2.0, 1.0], [1.0, 2.0]].eigvalsh(), tensor![1.0, 3.0]);
    /// ```
    #[fallible]
    #[inline]
    pub fn eigvalsh<Batch, R, C, N: Dim, F: Inexact + ToReal<Output = P>, P: Real, O: Shape>(
        &self,
    ) -> Result<Tensor<P, O, B>>
    where
        T: ToFloat<Output = F>,
        S: Matrix<Batch = Batch, Rows = R, Columns = C>,
        R: SameDim<C, Output = N>,
        Batch: Shape<Push<N> = O>,
    {
        self.factor_one(Eigh(Vectors::Without))
    }

    /// Returns the complex eigenvalues of each matrix, in no particular order, and eigenvectors of length 1 as the
    /// columns of a matrix. It works in double precision. For a symmetric matrix, [`Self::eigh`] is faster and real.
    ///
    /// # Panics
    ///
    /// If a matrix holds NaN or infinity, the iteration does not converge, or the matrices turn out not to be square.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let a = tensor![[0.0, -2.0], [2.0, 0.0]];
    /// let (values, vectors) = a.eig();
    /// assert_close!(values.im().sort(0), tensor![-2.0, 2.0]);
    /// assert_close!(a.matmul(&vectors), vectors * values);
    /// ```
    #[fallible]
    #[inline]
    pub fn eig<Batch, R, C, N: Dim, F: Inexact, O: Shape>(&self) -> Result<(Tensor<F, O, B>, Tensor<F, S, B>)>
    where
        T: ToComplex<Output = F>,
        S: Matrix<Batch = Batch, Rows = R, Columns = C>,
        R: SameDim<C, Output = N>,
        Batch: Shape<Push<N> = O>,
    {
        self.factor_two(Eig(Vectors::With))
    }

    /// Returns the eigenvalues of [`Self::eig`], and spares the work on the vectors.
    ///
    /// # Panics
    ///
    /// If a matrix holds NaN or infinity, the iteration does not converge, or the matrices turn out not to be square.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_close!(tensor![[1.0, 5.0], [0.0, 3.0]].eigvals().re().sort(0), tensor![1.0, 3.0]);
    /// ```
    #[fallible]
    #[inline]
    pub fn eigvals<Batch, R, C, N: Dim, F: Inexact, O: Shape>(&self) -> Result<Tensor<F, O, B>>
    where
        T: ToComplex<Output = F>,
        S: Matrix<Batch = Batch, Rows = R, Columns = C>,
        R: SameDim<C, Output = N>,
        Batch: Shape<Push<N> = O>,
    {
        self.factor_one(Eig(Vectors::Without))
    }
}
