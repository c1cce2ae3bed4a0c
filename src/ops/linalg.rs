//! Products of vectors and matrices, and the parts of a matrix.

use super::elementwise::meet;
use crate::backend::{Array, Backend, JoinBackend, ReduceOp};
use crate::dtype::{BinaryOp, Comparison, Element, Number, Scalar, ToTotal, Upcast};
use crate::error::{Result, ensure, error, fallible};
use crate::shape::{Dim, Dyn, MatMul, Matrix, Pattern, Position, SameDim, Shape, Vector, broadcast_dims};
use crate::storage::{AxisSet, Dims, Span, count};
use crate::tensor::{Tensor, inline};

pub fn check_vector(dims: &[usize]) -> Result<()> {
    ensure!(dims.len() == 1, Shape, "expected exactly one axis, but the shape is {dims:?}");
    Ok(())
}

/// Returns the leading axes, and the numbers of rows and columns.
fn as_matrix(dims: &[usize]) -> Option<(&[usize], [usize; 2])> {
    dims.split_last_chunk().map(|(batch, &matrix)| (batch, matrix))
}

pub fn check_matrix(dims: &[usize]) -> Result<(&[usize], [usize; 2])> {
    as_matrix(dims).ok_or_else(|| error!(Shape, "expected at least two axes, but the shape is {dims:?}"))
}

fn with_matrix(batch: &[usize], rows: usize, columns: usize) -> Dims {
    batch.iter().copied().chain([rows, columns]).collect()
}

pub fn matmul<B: Backend>([a, b]: [Array<B>; 2], [of_a, of_b]: [Pattern; 2]) -> Result<Array<B>> {
    let unfit = |why: &str| error!(Shape, "cannot multiply shapes {:?} and {:?}: {why}", a.dims(), b.dims());
    let ((a_batch, [m, k]), (b_batch, [rows, n])) = match (a.dims(), b.dims()) {
        ([], _) | (_, []) => return Err(unfit("one has no axis")),
        (left, right) => {
            (as_matrix(left).unwrap_or((&[], [1, left[0]])), as_matrix(right).unwrap_or((&[], [right[0], 1])))
        }
    };
    if k != rows {
        return Err(unfit(&format!("the inner lengths are {k} and {rows}")));
    }
    let batch = broadcast_dims((a_batch, of_a), (b_batch, of_b))
        .map_err(|_| unfit("the leading axes do not broadcast"))?;
    let mut dims = batch.clone();
    dims.extend([(a.rank(), m), (b.rank(), n)].into_iter().filter(|&(rank, _)| rank > 1).map(|(_, len)| len));
    count(&dims)?;
    let (a_dims, b_dims) = (with_matrix(a_batch, m, k), with_matrix(b_batch, k, n));
    let product = if b_batch.iter().all(|&len| len == 1) {
        // A stack times one matrix is one tall product, which is much faster than many short ones.
        let tall = a_batch.iter().product::<usize>() * m;
        B::matmul(&a.reshape(&[tall, k])?, &b.reshape(&[k, n])?)
    } else {
        let a = a.reshape(&a_dims)?.broadcast(&with_matrix(&batch, m, k))?;
        B::matmul(&a, &b.reshape(&b_dims)?.broadcast(&with_matrix(&batch, k, n))?)
    };
    product?.reshape(&dims)
}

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

/// Zeroes what lies above the diagonal at `offset`, or with `upper`, below it.
fn triangle<B: Backend>(x: Array<B>, offset: i128, upper: bool) -> Result<Array<B>> {
    let (_, [rows, columns]) = check_matrix(x.dims())?;
    if x.len() == 0 {
        return Ok(x);
    }
    let offset = Scalar::Signed(offset.clamp(-(rows as i128), columns as i128) as i64);
    let edge = x.positions(rows)?.binary_scalar(BinaryOp::Add, offset)?.unsqueeze(1);
    let (low, high) = if upper { (edge, x.positions(columns)?) } else { (x.positions(columns)?, edge) };
    let zero = x.zeros(&[])?;
    low.compare(Comparison::LessEqual, high)?.select(x, zero)
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    #[inline(always)]
    fn product<V: Element, Z: Shape, D: Backend, U: Element, O: Shape, C: Backend>(
        &self,
        other: &Tensor<V, Z, D>,
    ) -> Result<Tensor<U, O, C>>
    where
        B: JoinBackend<D, Output = C>,
    {
        if const { Self::INLINE && Tensor::<V, Z, D>::INLINE && Tensor::<U, O, C>::INLINE } {
            return Ok(inline::matmul::<S, Z, U, O, C>(self.inline_elements(), other.inline_elements()));
        }
        Tensor::typed(matmul(meet(self.array(), other.array(), U::DTYPE)?, [S::PATTERN, Z::PATTERN])?)
    }

    /// Returns the matrix product, in the common dtype, by NumPy's rules: a vector is a row on the left and a
    /// column on the right, and leading axes broadcast. Half precision accumulates in `f32`; integers wrap.
    ///
    /// # Panics
    ///
    /// If lengths known only at run time do not match.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let a = tensor![[1.0, 2.0], [3.0, 4.0]];
    /// assert_eq!(a.matmul(&a), tensor![[7.0, 10.0], [15.0, 22.0]]);
    /// assert_eq!(a.matmul(&tensor![1, -1]), tensor![-1.0, -1.0]);
    /// ```
    #[fallible]
    #[inline]
    pub fn matmul<V: Element, Z: Shape, D: Backend, U: Number, O: Shape, C: Backend>(
        &self,
        other: &Tensor<V, Z, D>,
    ) -> Result<Tensor<U, O, C>>
    where
        T: Upcast<V, Output = U>,
        S: MatMul<Z, Output = O>,
        B: JoinBackend<D, Output = C>,
    {
        self.product(other)
    }

    /// Returns the inner product of two vectors; zero if both are empty. Neither is conjugated.
    ///
    /// # Panics
    ///
    /// If a length known only at run time differs from the other, or a `DynShape` is not a vector.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![2.0, 0.5].dot(&tensor![3.0, 4.0]).item(), 8.0);
    /// ```
    #[fallible]
    #[inline]
    pub fn dot<V: Element, Z, D: Backend, N, M, U: Number, C: Backend>(
        &self,
        other: &Tensor<V, Z, D>,
    ) -> Result<Tensor<U, (), C>>
    where
        T: Upcast<V, Output = U>,
        S: Vector<Dim = N>,
        Z: Vector<Dim = M>,
        N: SameDim<M>,
        B: JoinBackend<D, Output = C>,
    {
        let (a, b) = (self.dims(), other.dims());
        ensure!(
            matches!((a, b), ([a], [b]) if a == b),
            Shape,
            "expected vectors of one length, but the shapes are {a:?} and {b:?}"
        );
        self.product(other)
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
    pub fn diagonal<Batch, R, C, N: Dim, O: Shape>(&self) -> Result<Tensor<T, O, B>>
    where
        S: Matrix<Batch = Batch, Rows = R, Columns = C>,
        R: SameDim<C, Output = N>,
        Batch: Shape<Push<N> = O>,
    {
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
    pub fn trace<U: Number, O: Shape>(&self) -> Result<Tensor<U, O, B>>
    where
        T: ToTotal<Output = U>,
        S: Matrix<Batch = O>,
    {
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
    pub fn tril(&self, offset: impl Position) -> Result<Self>
    where
        S: Matrix,
    {
        Self::typed(triangle(self.array(), offset.widen(), false)?)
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
    pub fn triu(&self, offset: impl Position) -> Result<Self>
    where
        S: Matrix,
    {
        Self::typed(triangle(self.array(), offset.widen(), true)?)
    }
}
