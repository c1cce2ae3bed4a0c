//! The shape of a matrix product.

use super::rank::Then;
use super::{Broadcast, Dim, Dyn, DynShape, HasRank, Push, SameDim, Shape};
use crate::error::{Result, ensure, error};
use crate::seal::Seal;

/// A shape of rank 1.
#[diagnostic::on_unimplemented(
    message = "this op needs exactly one axis, but the shape is `{Self}`",
    label = "not a vector",
    note = "to multiply by a matrix, use `matmul`; `flatten()` makes any tensor a vector"
)]
pub trait Vector: Shape {
    /// The one axis.
    type Dim: Dim;
}

#[diagnostic::do_not_recommend]
impl<N: Dim> Vector for (N,) {
    type Dim = N;
}

#[diagnostic::do_not_recommend]
impl Vector for DynShape {
    type Dim = Dyn;
}

/// A shape of rank 2 or more: a matrix, or a stack of them.
#[diagnostic::on_unimplemented(
    message = "this op needs at least two axes, but the shape is `{Self}`",
    label = "not a matrix",
    note = "`unsqueeze(Axis::<0>)` makes a vector a row, and `unsqueeze(Axis::<1>)` a column"
)]
pub trait Matrix: Shape {
    /// The leading axes.
    type Batch: Shape;
    /// The last axis but one.
    type Rows: Dim;
    /// The last axis.
    type Columns: Dim;
    /// The transposed shape.
    type Output: Shape;
}

/// The shape of `matmul`, by NumPy's rules: a vector is a row on the left and a column on the right, and the
/// leading axes of stacks broadcast.
#[diagnostic::on_unimplemented(
    message = "cannot multiply matrices of shapes `{Self}` and `{Rhs}`",
    label = "the left's columns must equal the right's rows, and leading axes must broadcast"
)]
pub trait MatMul<Rhs> {
    /// The product's shape.
    type Output: Shape;
}

/// The shape of `b` in the system `a.matmul(&x) == b`, where `A` is the shape of `a`. As in a product, a `b` of rank 1 is
/// one vector, and leading axes broadcast.
#[diagnostic::on_unimplemented(
    message = "a right-hand side of shape `{Self}` does not fit a matrix of shape `{A}`",
    label = "both must have the same number of rows, and leading axes must broadcast"
)]
pub trait RightHandSide<A> {
    /// The shape of `x`.
    type Solution: Shape;

    #[doc(hidden)]
    const SEAL: Seal;
}

#[diagnostic::do_not_recommend]
impl<A: Matrix<Output: MatMul<Z, Output = X>>, Z: Shape, X: Shape> RightHandSide<A> for Z {
    type Solution = X;
    const SEAL: Seal = Seal;
}

/// A [`Matrix`] of known rank.
pub trait Stack: Matrix {}

macro_rules! matrices {
    ($([$($batch:ident)*])+) => {$(
        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl<$($batch: Dim,)* R: Dim, C: Dim> Matrix for ($($batch,)* R, C) {
            type Batch = ($($batch,)*);
            type Rows = R;
            type Columns = C;
            type Output = ($($batch,)* C, R);
        }

        impl<$($batch: Dim,)* R: Dim, C: Dim> Stack for ($($batch,)* R, C) {}
    )+};
}
matrices!([] [W] [W X] [W X Y] [W X Y Z]);

#[diagnostic::do_not_recommend]
impl Matrix for DynShape {
    type Batch = Self;
    type Rows = Dyn;
    type Columns = Dyn;
    type Output = Self;
}

#[diagnostic::do_not_recommend]
impl<L: Stack, R: Matrix> MatMul<R> for L
where
    L::Columns: SameDim<R::Rows>,
    L::Batch: Broadcast<R::Batch>,
{
    type Output = Then<<L::Batch as Broadcast<R::Batch>>::Output, (L::Rows, R::Columns)>;
}

#[diagnostic::do_not_recommend]
impl<L: Stack<Columns: SameDim<K>>, K> MatMul<(K,)> for L {
    type Output = Push<L::Batch, L::Rows>;
}

#[diagnostic::do_not_recommend]
impl<K: SameDim<R::Rows>, R: Matrix> MatMul<R> for (K,) {
    type Output = Push<R::Batch, R::Columns>;
}

#[diagnostic::do_not_recommend]
impl<K: SameDim<J>, J> MatMul<(J,)> for (K,) {
    type Output = ();
}

#[diagnostic::do_not_recommend]
impl<R: Shape> MatMul<R> for DynShape {
    type Output = Self;
}

/// The shape of `linear` with a weight of shape `W`, which is `[Out, In]`: the last axis, `In`, becomes `Out`.
#[diagnostic::on_unimplemented(
    message = "a weight of shape `{W}` does not fit an input of shape `{Self}`",
    label = "the weight must be `[Out, In]`, where `In` is the input's last axis"
)]
pub trait LinearShape<W> {
    /// The result's shape.
    type Output: Shape;

    #[doc(hidden)]
    const SEAL: Seal;
}

macro_rules! linear_shapes {
    ($([$($batch:ident)*])+) => {$(
        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl<$($batch: Dim,)* K: SameDim<In>, Out: Dim, In> LinearShape<(Out, In)> for ($($batch,)* K,) {
            type Output = ($($batch,)* Out,);
            const SEAL: Seal = Seal;
        }

        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl<$($batch: Dim,)* K> LinearShape<DynShape> for ($($batch,)* K,) {
            type Output = ($($batch,)* Dyn,);
            const SEAL: Seal = Seal;
        }
    )+};
}
linear_shapes!([] [V] [V W] [V W X] [V W X Y] [V W X Y Z]);

#[diagnostic::do_not_recommend]
impl<W: HasRank<2>> LinearShape<W> for DynShape {
    type Output = Self;
    const SEAL: Seal = Seal;
}

/// The run-time part of [`Vector`].
pub fn check_vector(dims: &[usize]) -> Result<()> {
    ensure!(dims.len() == 1, Shape, "expected exactly one axis, but the shape is {dims:?}");
    Ok(())
}

/// Returns the leading axes, and the numbers of rows and columns.
pub fn as_matrix(dims: &[usize]) -> Option<(&[usize], [usize; 2])> {
    dims.split_last_chunk().map(|(batch, &matrix)| (batch, matrix))
}

/// The run-time part of [`Matrix`].
pub fn check_matrix(dims: &[usize]) -> Result<(&[usize], [usize; 2])> {
    as_matrix(dims).ok_or_else(|| error!(Shape, "expected at least two axes, but the shape is {dims:?}"))
}
