//! Linear systems, by Gaussian elimination with partial pivoting.
//!
//! Each step is a few whole-array ops on all the matrices of a batch, so it has gradients and runs on any backend.

use crate::backend::{Array, Backend, FusedOp, JoinBackend, ReduceOp, UnaryOp};
use crate::dtype::BinaryOp::{Div, Mul, Sub};
use crate::dtype::{Comparison, Element, Inexact, Scalar, ToFloat, Upcast};
use crate::error::{Result, ensure, error, fallible};
use crate::ops::elementwise::broadcast::meet;
use crate::shape::{MatMul, Matrix, Pattern, SameDim, Shape, broadcast_dims, check_matrix};
use crate::storage::{AxisSet, Dims, index_at};
use crate::tensor::Tensor;

fn check_square(dims: &[usize]) -> Result<(&[usize], usize)> {
    let (batch, [rows, columns]) = check_matrix(dims)?;
    ensure!(rows == columns, Shape, "shape {dims:?} is not square");
    Ok((batch, rows))
}

/// What one step of elimination leaves behind. Each array keeps the matrices' rank.
struct Pivot<B: Backend> {
    value: Array<B>,
    /// The rest of its row.
    tail: Array<B>,
    is_zero: Array<B>,
}

/// Reduces matrices with at least as many columns as rows to triangles, and returns a pivot for each row.
fn eliminate<B: Backend>(mut rest: Array<B>) -> Result<Vec<Pivot<B>>> {
    let (rows, columns) = (rest.rank() - 2, rest.rank() - 1);
    let len = rest.dims()[rows];
    let step = |height: usize| {
        let (mut dims, width) = (Dims::from_slice(rest.dims()), rest.dims()[columns]);
        let sizes = B::detach(rest.clone()).narrow(columns, 0, 1).unary(UnaryOp::Abs)?;
        let best = sizes.reduce(ReduceOp::ArgMax, AxisSet::one(rows))?;
        dims[rows] = 1;
        let row = B::gather(&rest, rows, &best.clone().broadcast(&dims)?)?;
        // The first row takes the place of the best.
        let (below, first) =
            (rest.positions(height)?.narrow(0, 1, height - 1).unsqueeze(1), best.zeros(&[])?);
        let others = below.clone().compare(Comparison::Equal, best)?.select(first, below)?;
        dims[rows] = height - 1;
        let others = B::gather(&rest, rows, &others.broadcast(&dims)?)?;

        let (value, tail) = (row.clone().narrow(columns, 0, 1), row.narrow(columns, 1, width - 1));
        let is_zero = value.clone().compare(Comparison::Equal, value.zeros(&[])?)?;
        // Beneath a pivot of zero there are only zeros.
        let divisor = is_zero.clone().select(value.scalar(Scalar::Signed(1))?, value.clone())?;
        let multiples =
            others.clone().narrow(columns, 0, 1).binary(Div, divisor)?.binary(Mul, tail.clone())?;
        rest = others.narrow(columns, 1, width - 1).binary(Sub, multiples)?;
        Ok(Pivot { value, tail, is_zero })
    };
    (1..=len).rev().map(step).collect()
}

fn det<B: Backend>(a: Array<B>) -> Result<Array<B>> {
    let batch = Dims::from_slice(check_square(a.dims())?.0);
    if a.len() == 0 {
        return a.scalar(Scalar::Signed(1))?.broadcast(&batch)?.contiguous();
    }
    Array::fused(FusedOp::Det, &[&a])?.reshape(&batch)
}

/// `a` and `b` have the same leading axes and rows.
fn solve_matrices<B: Backend>(a: Array<B>, b: Array<B>) -> Result<Array<B>> {
    let (rows, columns) = (a.rank() - 2, a.rank() - 1);
    let (mut solved, width) = (b.clone().narrow(rows, 0, 0), b.dims()[columns]);
    let pivots = eliminate(B::concat(&[a, b], columns)?)?;
    if !pivots.is_empty() {
        let zeros = B::concat(&pivots.iter().map(|pivot| pivot.is_zero.clone()).collect::<Vec<_>>(), rows)?;
        let singular = zeros.reduce(ReduceOp::Any, AxisSet::one(rows))?.to_cpu()?;
        match singular.elements::<bool>().position(|&singular| singular) {
            None => {}
            Some(_) if rows == 0 => return Err(error!(Value, "the matrix is singular")),
            Some(at) => {
                return Err(error!(Value, "matrix {:?} is singular", index_at(at, &singular.dims()[..rows])));
            }
        }
    }
    for (known, Pivot { value, tail, .. }) in pivots.into_iter().rev().enumerate() {
        let explained = B::matmul(&tail.clone().narrow(columns, 0, known), &solved)?;
        let row = tail.narrow(columns, known, width).binary(Sub, explained)?.binary(Div, value)?;
        solved = B::concat(&[row, solved], rows)?;
    }
    Ok(solved)
}

fn solve<B: Backend>([a, b]: [Array<B>; 2], [of_a, of_b]: [Pattern; 2]) -> Result<Array<B>> {
    let (a_batch, len) = check_square(a.dims())?;
    let unfit =
        || error!(Shape, "a right-hand side of shape {:?} does not fit shape {:?}", b.dims(), a.dims());
    let columns = if b.rank() == 1 { b.clone().unsqueeze(1) } else { b.clone() };
    let (b_batch, [_, width]) =
        check_matrix(columns.dims()).ok().filter(|(_, [rows, _])| *rows == len).ok_or_else(unfit)?;
    let batch = broadcast_dims((a_batch, of_a), (b_batch, of_b)).map_err(|_| unfit())?;
    if a.rank() == 2 && !batch.is_empty() {
        // One matrix is eliminated once, with all the right-hand sides as its columns.
        let rows_first = columns.move_axis(batch.len(), 0);
        let (dims, all) = (Dims::from_slice(rows_first.dims()), batch.iter().product::<usize>() * width);
        let solved = solve_matrices(a, rows_first.reshape(&[len, all])?)?;
        return solved.reshape(&dims)?.move_axis(0, batch.len()).contiguous();
    }
    let stretched = |x: &Array<B>, width| x.clone().broadcast(&[&batch[..], &[len, width]].concat());
    let solved = solve_matrices(stretched(&a, len)?, stretched(&columns, width)?)?;
    Ok(if b.rank() == 1 { solved.squeeze(AxisSet::one(batch.len() + 1)) } else { solved })
}

fn inv<B: Backend>(a: Array<B>) -> Result<Array<B>> {
    let positions = a.positions(check_square(a.dims())?.1)?;
    let identity = positions.clone().unsqueeze(1).compare(Comparison::Equal, positions)?.cast(a.dtype)?;
    solve_matrices(a.clone(), identity.broadcast(a.dims())?)
}

/// # Linear systems
///
/// These use Gaussian elimination with partial pivoting, on the last two axes. Integers give `f32`. They suit small
/// matrices and batches of them; past a few hundred rows, LAPACK or nalgebra is much faster.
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
        let operands = meet(self.array(), b.array(), F::DTYPE.working())?;
        let solved = solve(operands, [S::PATTERN, Z::PATTERN])?;
        O::PATTERN.check(solved.dims())?;
        Tensor::typed(solved.cast(F::DTYPE)?)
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
    #[doc(alias = "inverse")]
    pub fn inv<R, N, F: Inexact>(&self) -> Result<Tensor<F, S, B>>
    where
        T: ToFloat<Output = F>,
        S: Matrix<Rows = R, Columns = N>,
        R: SameDim<N>,
    {
        Tensor::typed(inv(self.array().cast(F::DTYPE.working())?)?.cast(F::DTYPE)?)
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
    #[doc(alias = "determinant")]
    pub fn det<R, N, F: Inexact, O: Shape>(&self) -> Result<Tensor<F, O, B>>
    where
        T: ToFloat<Output = F>,
        S: Matrix<Batch = O, Rows = R, Columns = N>,
        R: SameDim<N>,
    {
        Tensor::typed(det(self.array().cast(F::DTYPE.working())?)?.cast(F::DTYPE)?)
    }
}
