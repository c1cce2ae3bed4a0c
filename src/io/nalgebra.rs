//! Conversions to and from nalgebra's matrices and vectors. Static lengths stay static.

use nalgebra::{ArrayStorage, Const, Matrix, RawStorage, SMatrix, VecStorage, ViewStorage};

use crate::backend::Array;
use crate::dtype::Element;
use crate::error::Report;
use crate::shape::{Dim, Dyn, Len, Named, One, Shape};
use crate::storage::Dims;
use crate::tensor::Tensor;

/// An axis that has the length of nalgebra's dimension `D`, and is static if that is.
#[diagnostic::on_unimplemented(message = "the axis `{Self}` is not nalgebra's `{D}`")]
pub trait SameAxis<D>: Dim {}

#[diagnostic::do_not_recommend]
impl<const N: usize> SameAxis<Const<N>> for Len<N> {}
#[diagnostic::do_not_recommend]
impl SameAxis<Const<1>> for One {}
#[diagnostic::do_not_recommend]
impl SameAxis<nalgebra::Dyn> for Dyn {}
#[diagnostic::do_not_recommend]
impl<A: Named> SameAxis<nalgebra::Dyn> for A {}

/// The shape of a tensor that converts to and from an nalgebra matrix with the dimensions `R` and `C`: two
/// axes, or one for a column vector. `Const<N>` is the length `N`, and nalgebra's `Dyn` is `Dyn` or a name.
///
/// # Examples
///
/// ```
/// use nalgebra::{Const, SVector};
/// use tenshape::{bounds::MatrixShape, prelude::*};
///
/// fn length<S: MatrixShape<Const<N>, Const<1>>, const N: usize>(x: Tensor<f32, S>) -> f32 {
///     SVector::from(x).norm()
/// }
/// assert_eq!(length::<_, 2>(tensor![3.0, 4.0]), 5.0);
/// ```
#[diagnostic::on_unimplemented(
    message = "shape `{Self}` is not that of a matrix of `{R}` by `{C}`",
    note = "static lengths stay static and run-time ones stay so: use `into_shape` to change between them"
)]
pub trait MatrixShape<R, C>: Shape + sealed::Sealed<R, C> {}

mod sealed {
    pub trait Sealed<R, C> {}
}

impl<A: SameAxis<R>, R> sealed::Sealed<R, Const<1>> for (A,) {}
impl<A: SameAxis<R>, B: SameAxis<C>, R, C> sealed::Sealed<R, C> for (A, B) {}
#[diagnostic::do_not_recommend]
impl<S: Shape + sealed::Sealed<R, C>, R, C> MatrixShape<R, C> for S {}

/// The lengths of a tensor of shape `S` that holds a matrix of this size.
fn dims_of<S: Shape>((rows, columns): (usize, usize)) -> Dims {
    Dims::from_slice(&[rows, columns][..S::DIMS.len()])
}

/// Copies any matrix or view.
impl<T, S, R, C, Storage> From<&Matrix<T, R, C, Storage>> for Tensor<T, S>
where
    T: Element,
    S: MatrixShape<R, C>,
    R: nalgebra::Dim,
    C: nalgebra::Dim,
    Storage: RawStorage<T, R, C>,
{
    #[inline]
    #[track_caller]
    fn from(matrix: &Matrix<T, R, C, Storage>) -> Self {
        let columns = matrix.ncols();
        let element = |position| matrix[(position / columns, position % columns)].clone();
        Self::from_positions(&dims_of::<S>(matrix.shape()), element).in_op("from").or_panic()
    }
}

/// Copies the view.
impl<T, S, R, C, RStride, CStride> From<Matrix<T, R, C, ViewStorage<'_, T, R, C, RStride, CStride>>>
    for Tensor<T, S>
where
    T: Element,
    S: MatrixShape<R, C>,
    R: nalgebra::Dim,
    C: nalgebra::Dim,
    RStride: nalgebra::Dim,
    CStride: nalgebra::Dim,
{
    #[track_caller]
    fn from(view: Matrix<T, R, C, ViewStorage<'_, T, R, C, RStride, CStride>>) -> Self {
        Self::from(&view)
    }
}

impl<T, S, const R: usize, const C: usize> From<SMatrix<T, R, C>> for Tensor<T, S>
where
    T: Element,
    S: MatrixShape<Const<R>, Const<C>>,
{
    #[inline]
    fn from(matrix: SMatrix<T, R, C>) -> Self {
        Self::from(&matrix)
    }
}

/// Never copies: the tensor views the elements in their column-major order.
impl<T, S, R, C> From<Matrix<T, R, C, VecStorage<T, R, C>>> for Tensor<T, S>
where
    T: Element,
    S: MatrixShape<R, C>,
    R: nalgebra::Dim,
    C: nalgebra::Dim,
    VecStorage<T, R, C>: RawStorage<T, R, C>,
{
    #[track_caller]
    fn from(matrix: Matrix<T, R, C, VecStorage<T, R, C>>) -> Self {
        let mut reversed = dims_of::<S>(matrix.shape());
        reversed.reverse();
        let columns = Array::from_vec(&reversed, Vec::<T>::from(matrix.data));
        Self::finish("from", columns.map(|columns| columns.move_axis(0, reversed.len() - 1))).or_panic()
    }
}

impl<T, S, const R: usize, const C: usize> From<Tensor<T, S>> for SMatrix<T, R, C>
where
    T: Element,
    S: MatrixShape<Const<R>, Const<C>>,
{
    #[inline]
    fn from(tensor: Tensor<T, S>) -> Self {
        let tensor = tensor.contiguous();
        let rows = tensor.as_slice().expect("it is contiguous");
        let column = |column: usize| std::array::from_fn(|row| rows[row * C + column].clone());
        Self::from_data(ArrayStorage(std::array::from_fn(column)))
    }
}

/// Keeps the buffer if the tensor has it to itself and is column-major, as every contiguous vector is.
impl<T, S, R, C> From<Tensor<T, S>> for Matrix<T, R, C, VecStorage<T, R, C>>
where
    T: Element,
    S: MatrixShape<R, C>,
    R: nalgebra::Dim,
    C: nalgebra::Dim,
    VecStorage<T, R, C>: RawStorage<T, R, C>,
{
    #[track_caller]
    fn from(tensor: Tensor<T, S>) -> Self {
        let (rows, columns) = (tensor.dims()[0], tensor.dims().get(1).copied().unwrap_or(1));
        let last = tensor.rank() - 1;
        let by_column = Tensor::<T, crate::DynShape>::from_array(tensor.into_array().move_axis(0, last));
        Self::from_data(VecStorage::new(R::from_usize(rows), C::from_usize(columns), by_column.into_vec()))
    }
}
