//! The diagonals of a matrix.

use crate::backend::{Array, Backend, ReduceOp, WritesInto};
use crate::dtype::{Comparison, Element, Number, NumberOrBool, Stays, ToTotal, convert};
use crate::error::{Result, ensure, fallible};
use crate::ops::elementwise::broadcast::fitted;
use crate::ops::elementwise::operand::{Operand, Side};
use crate::shape::{
    Axis, AxisOf, BroadcastTo, Dim, Dyn, IntoShape, LastAxis, Matrix, Pattern, Position, SameDim, Shape,
    check_broadcast_to, check_matrix,
};
use crate::storage::{AxisSet, Dims, Span, Stack, fixed};
use crate::tensor::lane::{self, Lane};
use crate::tensor::{Tensor, checked_dims, inline};

/// Where the diagonal that starts `offset` columns to the right, or below if it is negative, lies in a row-major matrix.
#[inline]
fn span_of([rows, columns]: [usize; 2], offset: i128) -> Span {
    let (row, column) =
        ((-offset).clamp(0, rows as i128) as usize, offset.clamp(0, columns as i128) as usize);
    let len = (rows - row).min(columns - column);
    Span {
        start: if len == 0 { 0 } else { row * columns + column },
        len,
        step: (columns as isize).saturating_add(1),
    }
}

fn followed_by(batch: &[usize], len: usize) -> Dims {
    batch.iter().copied().chain([len]).collect()
}

/// A diagonal of the last two axes.
pub fn diagonal<B: Backend>(x: Array<B>, offset: i128) -> Result<Array<B>> {
    let (batch, matrix @ [rows, columns]) = check_matrix(x.dims())?;
    let (last, flat) = (batch.len(), followed_by(batch, rows * columns));
    Ok(x.reshape(&flat)?.slice_axis(last, span_of(matrix, offset)))
}

fn fill_diagonal<B: Backend, R: Backend>(x: &mut Array<B>, value: (Array<R>, Pattern)) -> Result<()> {
    let dims = Dims::from_slice(x.dims());
    let (batch, matrix @ [rows, columns]) = check_matrix(&dims)?;
    let (span, flat) = (span_of(matrix, 0), followed_by(batch, rows * columns));
    let value = fitted(x, &followed_by(batch, span.len), value)?;
    // The flat view must be the only handle, or the write would copy it.
    let (mut target, placeholder) = (x.clone().reshape(&flat)?, x.zeros(&dims)?);
    *x = placeholder;
    let written = B::assign(&mut target, &span.along(batch.len(), &flat), &value);
    *x = target.reshape(&dims)?;
    written
}

impl<T: NumberOrBool, R: Dim, C: Dim> Tensor<T, (R, C)> {
    /// Returns a matrix of any shape with ones on the diagonal that is `offset` above the main one, or below if it
    /// is negative: NumPy's `eye(rows, columns, k)`.
    ///
    /// # Panics
    ///
    /// If memory cannot hold the elements.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(Tensor::<i32, _>::eye_at(shape![2, 3], 1), tensor![[0, 1, 0], [0, 0, 1]]);
    /// ```
    #[fallible]
    #[inline]
    pub fn eye_at(shape: impl IntoShape<Output = (R, C)>, offset: impl Position) -> Result<Self> {
        let dims = checked_dims(&shape)?;
        let (Span { start, len, step }, mut matrix) =
            (span_of([dims[0], dims[1]], offset.widen()), Self::try_zeros(shape)?);
        let elements = matrix.as_mut_slice();
        (0..len).for_each(|k| elements[start + k * step.unsigned_abs()] = convert(&true));
        Ok(matrix)
    }
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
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
        self.try_trace_at::<U, O>(0)
    }

    /// As [`Self::trace`], of the diagonal that is `offset` above the main one, or below if it is negative.
    ///
    /// # Panics
    ///
    /// If a `DynShape` has fewer than two axes.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[1, 2, 3], [4, 5, 6]].trace_at(1).item(), 8);
    /// ```
    #[fallible]
    #[inline]
    pub fn trace_at<U: Number, O: Shape>(&self, offset: impl Position) -> Result<Tensor<U, O, B>>
    where
        T: ToTotal<Output = U>,
        S: Matrix<Batch = O>,
    {
        if const { Self::FIXED && Tensor::<U, O, B>::FIXED } {
            let (stack, (_, rows, columns)) = (&mut Stack::new(), const { inline::matrix(S::DIMS, true) });
            let (elements, Span { start, len, step }) =
                (self.row_major(stack), span_of([rows, columns], offset.widen()));
            let diagonal = |matrix: usize| {
                Lane::new(elements, matrix * rows * columns + start, step.unsigned_abs(), len)
            };
            return Tensor::try_fixed_from_fn(
                #[inline(always)]
                |matrix| lane::sum(&diagonal(matrix), ()),
            );
        }
        let diagonal = diagonal(self.array(), offset.widen())?;
        let last = AxisSet::one(diagonal.rank() - 1);
        Tensor::typed(diagonal.reduce(ReduceOp::Sum, last)?.squeeze(last).cast(U::DTYPE)?)
    }

    /// Writes a plain value, or a tensor with one element for each place, on the main diagonal of the last two axes.
    /// Tensors that shared the buffer do not change.
    ///
    /// # Panics
    ///
    /// If the value does not fit the diagonal or the dtype, or a `DynShape` has fewer than two axes. The tensor is
    /// then unchanged.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let mut distances = tensor![[0.0, 2.0], [2.0, 0.0]];
    /// distances.fill_diagonal(f32::INFINITY);
    /// assert_eq!(distances.min().item(), 2.0);
    /// ```
    #[fallible]
    #[inline]
    pub fn fill_diagonal<Batch, O, R, U, Z, D>(&mut self, value: R) -> Result<()>
    where
        S: Matrix<Batch = Batch>,
        Batch: Shape<Push<Dyn> = O>,
        R: Operand<T, Output = U, Shape = Z, Backend = D>,
        U: Stays<T>,
        Z: Shape + BroadcastTo<O>,
        D: WritesInto<B>,
    {
        let value = value.into_side();
        if const { Self::FIXED && <R::Side>::FIXED } {
            let (stack, (batch, rows, columns)) =
                (&mut Stack::new(), const { inline::matrix(S::DIMS, true) });
            let (value, dims) = (value.stretched::<T, Z>(stack)?, followed_by(batch, rows.min(columns)));
            check_broadcast_to((Z::DIMS, Z::PATTERN), &dims)?;
            let (from, to) =
                (Z::ROW_MAJOR.broadcast(Z::DIMS, dims.len()), S::ROW_MAJOR.diagonal(S::DIMS.len()));
            fixed::copy(&dims, value, &from, self.row_major_mut()?, &to);
            return Ok(());
        }
        let value = (value.into_array()?, Z::PATTERN);
        self.update(|x| fill_diagonal(x, value))
    }
}
