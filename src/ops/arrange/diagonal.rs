//! The parts of a matrix: its diagonals and triangles.

use crate::backend::{Array, Backend, ReduceOp, Triangle};
use crate::dtype::{Comparison, Element, Number, ToTotal};
use crate::error::{Result, ensure, fallible};
use crate::shape::{Axis, AxisOf, Dim, Dyn, LastAxis, Matrix, Position, SameDim, Shape, check_matrix};
use crate::storage::{AxisSet, Dims, Span, Stack, fixed};
use crate::tensor::lane::{self, Lane};
use crate::tensor::{Tensor, inline};

/// The diagonal of the last two axes that starts `offset` columns to the right, or below if it is negative.
pub fn diagonal<B: Backend>(x: Array<B>, offset: i128) -> Result<Array<B>> {
    let (batch, [rows, columns]) = check_matrix(x.dims())?;
    let (row, column) =
        ((-offset).clamp(0, rows as i128) as usize, offset.clamp(0, columns as i128) as usize);
    let len = (rows - row).min(columns - column);
    let (last, flat) = (batch.len(), batch.iter().copied().chain([rows * columns]).collect::<Dims>());
    let start = if len == 0 { 0 } else { row * columns + column };
    Ok(x.reshape(&flat)?.slice_axis(last, Span { start, len, step: (columns as isize).saturating_add(1) }))
}

/// Zeroes what lies outside one side of the diagonal at `offset`.
fn triangle<B: Backend>(x: Array<B>, offset: i128, side: fn(isize) -> Triangle) -> Result<Array<B>> {
    let (_, [rows, columns]) = check_matrix(x.dims())?;
    if x.len() == 0 {
        return Ok(x);
    }
    B::triangle(&x, side(offset.clamp(-(rows as i128), columns as i128) as isize))
}

/// Copies a triangle of each row-major matrix over the zeros of `results`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn copy_triangle<T: Element>(
    elements: &[T],
    results: &mut [T],
    rows: usize,
    columns: usize,
    triangle: Triangle,
) {
    for line in 0..elements.len().checked_div(columns).unwrap_or(0) {
        let kept = triangle.columns_of(line % rows, columns);
        for column in 0..columns {
            if kept.contains(&column) {
                results[line * columns + column] = elements[line * columns + column].clone();
            }
        }
    }
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    #[inline(always)]
    fn triangle(&self, offset: i128, side: fn(isize) -> Triangle) -> Result<Self> {
        if const { Self::FIXED } {
            let (stack, (_, rows, columns)) = (&mut Stack::new(), const { inline::matrix(S::DIMS, true) });
            let (elements, kept) =
                (self.row_major(stack), side(offset.clamp(-(rows as i128), columns as i128) as isize));
            return Self::fixed_with(
                #[inline(always)]
                |results| copy_triangle(elements, results, rows, columns, kept),
            );
        }
        Self::typed(triangle(self.array(), offset, side)?)
    }

    /// Returns the main diagonal of the last two axes, which are equal. [`Self::diagonal_at`] takes any matrix.
    ///
    /// # Panics
    ///
    /// If they turn out to differ, or a `DynShape` has fewer than two axes.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let diagonal: Tensor<i32, shape![2]> = tensor![[1, 2], [3, 4]].diagonal();
    /// assert_eq!(diagonal, tensor![1, 4]);
    /// ```
    #[fallible]
    #[inline]
    pub fn diagonal<Batch, R, C, N: Dim, O: Shape>(&self) -> Result<Tensor<T, O, B>>
    where
        S: Matrix<Batch = Batch, Rows = R, Columns = C>,
        R: SameDim<C, Output = N>,
        Batch: Shape<Push<N> = O>,
    {
        if const { Self::has_fixed_view::<O>() } {
            return Ok(self.fixed_view(|layout| layout.diagonal(S::DIMS.len())));
        }
        let (_, [rows, columns]) = check_matrix(self.dims())?;
        ensure!(
            rows == columns,
            Shape,
            "shape {:?} is not square; `diagonal_at(0)` takes any matrix",
            self.dims()
        );
        Tensor::typed(diagonal(self.array(), 0)?)
    }

    /// Returns the diagonal of the last two axes that is `offset` above the main one, or below if negative.
    ///
    /// # Panics
    ///
    /// If a `DynShape` has fewer than two axes.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[1, 2, 3], [4, 5, 6]].diagonal_at(1), tensor![2, 6]);
    /// ```
    #[fallible]
    pub fn diagonal_at<Batch, O: Shape>(&self, offset: impl Position) -> Result<Tensor<T, O, B>>
    where
        S: Matrix<Batch = Batch>,
        Batch: Shape<Push<Dyn> = O>,
    {
        Tensor::typed(diagonal(self.array(), offset.widen())?)
    }

    /// Returns square matrices with the last axis on their diagonal and zeros elsewhere: NumPy's `diag` of a
    /// vector, and PyTorch's `diag_embed`.
    ///
    /// # Panics
    ///
    /// If a `DynShape` has no axis.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![3, 5].diagonal_matrix(), tensor![[3, 0], [0, 5]]);
    /// ```
    #[fallible]
    #[doc(alias("diag", "diag_embed"))]
    #[inline]
    pub fn diagonal_matrix<N: Dim, O: Shape>(&self) -> Result<Tensor<T, O, B>>
    where
        LastAxis: AxisOf<S, Dim = N>,
        S: Shape<Push<N> = O>,
    {
        if const { Self::FIXED && Tensor::<T, O, B>::FIXED } {
            let (stack, to) = (&mut Stack::new(), O::ROW_MAJOR.diagonal(O::DIMS.len()));
            let elements = self.row_major(stack);
            return Tensor::fixed_with(
                #[inline(always)]
                |results| fixed::copy(S::DIMS, elements, &S::ROW_MAJOR, results, &to),
            );
        }
        let (x, last) = (self.array(), AxisOf::<S>::resolve(Axis::<-1>, self.dims())?);
        let (positions, zero) = (x.positions(x.dims()[last])?, x.zeros(&[])?);
        let is_diagonal = positions.clone().unsqueeze(1).compare(Comparison::Equal, positions)?;
        Tensor::typed(is_diagonal.select(x.unsqueeze(last), zero)?)
    }

    /// Returns the sum of the main diagonal of the last two axes, in the dtype of [`Self::sum`].
    ///
    /// # Panics
    ///
    /// If a `DynShape` has fewer than two axes.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[1, 2], [3, 4]].trace().item(), 5);
    /// ```
    #[fallible]
    #[inline]
    pub fn trace<U: Number, O: Shape>(&self) -> Result<Tensor<U, O, B>>
    where
        T: ToTotal<Output = U>,
        S: Matrix<Batch = O>,
    {
        if const { Self::FIXED && Tensor::<U, O, B>::FIXED } {
            let (stack, (_, rows, columns)) = (&mut Stack::new(), const { inline::matrix(S::DIMS, true) });
            let (elements, len) = (self.row_major(stack), rows.min(columns));
            let diagonal =
                |matrix: usize| Lane::new(elements, matrix * rows * columns, columns.saturating_add(1), len);
            return Tensor::try_fixed_from_fn(
                #[inline(always)]
                |matrix| lane::sum(&diagonal(matrix), ()),
            );
        }
        let diagonal = diagonal(self.array(), 0)?;
        let last = AxisSet::one(diagonal.rank() - 1);
        Tensor::typed(diagonal.reduce(ReduceOp::Sum, last)?.squeeze(last).cast(U::DTYPE)?)
    }

    /// Keeps the lower triangle of the last two axes, up to the diagonal at `offset`, and zeroes the rest.
    ///
    /// # Panics
    ///
    /// If a `DynShape` has fewer than two axes.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[1, 2], [3, 4]].tril(0), tensor![[1, 0], [3, 4]]);
    /// ```
    #[fallible]
    #[inline]
    pub fn tril(&self, offset: impl Position) -> Result<Self>
    where
        S: Matrix,
    {
        self.triangle(offset.widen(), Triangle::Lower)
    }

    /// Keeps the upper triangle of the last two axes, from the diagonal at `offset`, and zeroes the rest.
    ///
    /// # Panics
    ///
    /// If a `DynShape` has fewer than two axes.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[1, 2], [3, 4]].triu(1), tensor![[0, 2], [0, 0]]);
    /// ```
    #[fallible]
    #[inline]
    pub fn triu(&self, offset: impl Position) -> Result<Self>
    where
        S: Matrix,
    {
        self.triangle(offset.widen(), Triangle::Upper)
    }
}
