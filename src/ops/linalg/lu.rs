//! The factors of Gaussian elimination, kept for many systems.

use std::cmp::Ordering;
use std::fmt::{self, Debug};

use super::typed::matrices;
use crate::backend::{Backend, Cpu, JoinBackend};
use crate::cpu::linalg::factor::kernels::{self, SolveLu};
use crate::dtype::{Comparison, Element, Inexact, Scalar, ToFloat, Upcast, convert};
use crate::error::{Report, Result, fallible};
use crate::shape::{Dim, Matrix, Push, RightHandSide, SameDim, Shape};
use crate::storage::Stack;
use crate::tensor::Tensor;

/// The factors of a square matrix of shape `S`, or of a batch of them, from [`Tensor::lu`].
///
/// The product of [`lower`](Self::lower) and [`upper`](Self::upper) is the matrix with its rows in the order of
/// [`permutation`](Self::permutation).
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// let a = tensor![[1.0, 2.0], [4.0, 4.0]];
/// let lu = a.lu();
/// assert_eq!(lu.permutation(), tensor![i64: 1, 0]);
/// assert_eq!(lu.lower().matmul(&lu.upper()), a.take(Axis::<0>, &lu.permutation()));
/// ```
#[derive(Clone)]
pub struct Lu<T: Element, S: Matrix, B: Backend = Cpu> {
    /// `U`, and beneath its diagonal `L`.
    factors: Tensor<T, S, B>,
    /// The factors before they were rounded to half precision, if they were.
    unrounded: Option<Box<Tensor<f32, S, B>>>,
    order: Tensor<i64, Push<S::Batch, S::Rows>, B>,
}

impl<T: Element, S: Matrix, B: Backend> Debug for Lu<T, S, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lu").field("factors", &self.factors).field("permutation", &self.order).finish()
    }
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Factors each matrix by Gaussian elimination with partial pivoting. The factors solve each further system in
    /// `N²` steps, where [`Self::solve`] takes `N³`.
    ///
    /// # Panics
    ///
    /// If a pivot is exactly zero, so that a matrix is singular, or the matrices turn out not to be square.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let lu = tensor![[0.0, 2.0], [4.0, 1.0]].lu();
    /// assert_eq!(lu.solve(&tensor![6.0, 7.0]), tensor![1.0, 3.0]);
    /// assert_eq!(lu.solve(&tensor![2.0, 9.0]), tensor![2.0, 1.0]);
    /// ```
    #[fallible]
    #[inline]
    #[doc(alias("lu_factor"))]
    pub fn lu<R: Dim, N, F: Inexact>(&self) -> Result<Lu<F, S, B>>
    where
        T: ToFloat<Output = F>,
        S: Matrix<Rows = R, Columns = N>,
        R: SameDim<N>,
    {
        if const { F::DTYPE.is_half() } {
            let (unrounded, order): (Tensor<f32, S, B>, _) = self.factor_two(kernels::Lu)?;
            return Ok(Lu {
                factors: unrounded.converted("lu")?,
                unrounded: Some(Box::new(unrounded)),
                order,
            });
        }
        self.factor_two(kernels::Lu).map(|(factors, order)| Lu { factors, unrounded: None, order })
    }
}

impl<T: Inexact, S: Matrix, B: Backend> Lu<T, S, B> {
    /// As [`Tensor::solve`], for the matrix that was factored.
    ///
    /// # Panics
    ///
    /// If lengths known only at run time do not match.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[2.0, 0.0], [0.0, 4.0]].lu().solve(&tensor![[2.0], [8.0]]), tensor![[1.0], [2.0]]);
    /// ```
    #[fallible]
    #[inline]
    #[doc(alias("lu_solve"))]
    pub fn solve<V: Element, Z, D: Backend, U, F: Inexact, O: Shape, C: Backend>(
        &self,
        b: &Tensor<V, Z, D>,
    ) -> Result<Tensor<F, O, C>>
    where
        T: Upcast<V, Output = U>,
        U: ToFloat<Output = F>,
        Z: Shape + RightHandSide<S, Solution = O>,
        B: JoinBackend<D, Output = C>,
    {
        if const { T::DTYPE.is_half() }
            && let Some(factors) = &self.unrounded
        {
            return factors.solve_by(SolveLu, b, &self.order);
        }
        self.factors.solve_by(SolveLu, b, &self.order)
    }

    /// Returns the lower triangular factor, which has ones on its diagonal.
    #[must_use]
    #[track_caller]
    pub fn lower(&self) -> Tensor<T, S, B> {
        if const { Tensor::<T, S, B>::FIXED } {
            let (mut room, n) = (Stack::new(), const { matrices(S::DIMS).1[0] });
            let factors = self.factors.row_major(&mut room);
            return Tensor::fixed_from_fn(|k| match (k % n).cmp(&(k / n % n)) {
                Ordering::Less => factors[k],
                side => convert(&side.is_eq()),
            });
        }
        let below = self.factors.tril(-1).into_array();
        let with_ones = below.positions(below.dims()[below.rank() - 1]).and_then(|positions| {
            let is_diagonal = positions.clone().unsqueeze(1).compare(Comparison::Equal, positions)?;
            is_diagonal.select(below.scalar(Scalar::Signed(1))?, below)
        });
        Tensor::finish("lower", with_ones).or_panic()
    }

    /// Returns the upper triangular factor.
    #[must_use]
    #[track_caller]
    pub fn upper(&self) -> Tensor<T, S, B> {
        self.factors.triu(0)
    }

    /// Returns, for each row of the factors' product, the row of the matrix that it equals.
    #[must_use]
    pub fn permutation(&self) -> Tensor<i64, Push<S::Batch, S::Rows>, B> {
        self.order.clone()
    }
}
