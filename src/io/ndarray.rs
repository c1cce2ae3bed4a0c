//! Conversions to and from ndarray's arrays. The rank stays in the type.

use std::cmp::Reverse;

use ndarray::{ArrayBase, ArrayView, Data, Dimension, Ix, IxDyn, ShapeBuilder};

use crate::backend::{Array, Cpu};
use crate::dtype::Element;
use crate::error::{Error, Report, Result};
use crate::shape::{Dim, Dyn, Shape};
use crate::storage::{Buffer, Dims, Layout};
use crate::tensor::Tensor;

fn dimension<D: Dimension>(values: impl ExactSizeIterator<Item = usize>) -> D {
    let mut dimension = D::zeros(values.len());
    values.enumerate().for_each(|(axis, value)| dimension[axis] = value);
    dimension
}

/// Takes over the elements where they lie, if ndarray owns them alone.
fn from_ndarray<T: Element>(source: ArrayBase<impl Data<Elem = T>, impl Dimension>) -> Array<Cpu> {
    let source = source.into_owned();
    let mut layout = Layout::new(source.shape(), source.strides(), 0);
    let (elements, first) = source.into_raw_vec_and_offset();
    match first {
        Some(first) => layout.offset = first,
        None => layout = Layout::row_major(&layout.dims, 0),
    }
    Array { buffer: Buffer::from_vec(elements), dtype: T::DTYPE, layout }
}

/// Hands the buffer over, if it is ours alone and the elements fill a part of it in any order of the axes.
#[track_caller]
fn to_ndarray<T: Element, D: Dimension>(array: Array<Cpu>) -> ndarray::Array<T, D> {
    let strides = array.layout.strides.clone();
    let backwards = (0..strides.len()).filter(|&axis| strides[axis] < 0);
    let mut order: Dims = (0..strides.len()).collect();
    // A broadcast is copied in any case, and then row-major is best.
    if array.dims().iter().zip(&strides).all(|(&len, &stride)| len == 1 || stride != 0) {
        order.sort_by_key(|&axis| Reverse(strides[axis].unsigned_abs()));
    }
    let dense = backwards.clone().fold(array, Array::flip).permute(&order).contiguous();
    let Array { buffer, layout, .. } = dense.in_op("from").or_panic();
    let range = layout.offset..layout.offset + layout.len();
    let flat = match buffer.into_vec() {
        Ok(elements) => ndarray::Array1::from_vec(elements).slice_axis_move(ndarray::Axis(0), range.into()),
        Err(shared) => ndarray::Array1::from_vec(shared.as_slice()[range].to_vec()),
    };
    let shaped = flat.into_shape_with_order(dimension::<D>(layout.dims.into_iter()));
    let mut inverse = D::zeros(order.len());
    order.iter().enumerate().for_each(|(position, &axis)| inverse[axis] = position);
    let mut result = shaped.expect("the elements fill the shape").permuted_axes(inverse);
    backwards.for_each(|axis| result.invert_axis(ndarray::Axis(axis)));
    result
}

fn view<T: Element, D: Dimension>(tensor: &Tensor<T, impl Shape>) -> ArrayView<'_, T, D> {
    let (elements, Layout { dims, strides, offset }) = tensor.strided();
    let shape: D = dimension(dims.iter().copied());
    if tensor.is_empty() {
        return ArrayView::from_shape(shape, &[]).expect("an empty view needs no elements");
    }
    // ndarray takes negative strides as their two's complement, and the elements from the lowest address.
    let below: usize =
        dims.iter().zip(&strides).map(|(len, stride)| (len - 1) * stride.min(&0).unsigned_abs()).sum();
    let strides = dimension(strides.iter().map(|stride| stride.cast_unsigned()));
    ArrayView::from_shape(shape.strides(strides), &elements[offset - below..])
        .expect("a layout lies in its buffer")
}

macro_rules! to_ndarray {
    ([$($generics:tt)*] $shape:ty => $dimension:ty) => {
        /// Does not copy a buffer that the tensor has to itself, unless it is broadcast or has gaps.
        impl<T: Element, $($generics)*> From<Tensor<T, $shape>> for ndarray::Array<T, $dimension> {
            #[track_caller]
            fn from(tensor: Tensor<T, $shape>) -> Self {
                to_ndarray(tensor.into_array())
            }
        }

        /// Never copies.
        impl<'a, T: Element, $($generics)*> From<&'a Tensor<T, $shape>> for ArrayView<'a, T, $dimension> {
            fn from(tensor: &'a Tensor<T, $shape>) -> Self {
                view(tensor)
            }
        }
    };
}

macro_rules! ranks {
    (@dyn $axis:ident) => { Dyn };
    ($($rank:literal [$($axis:ident)*])+) => {$(
        to_ndarray!([$($axis: Dim),*] ($($axis,)*) => ndarray::Dim<[Ix; $rank]>);

        /// Does not copy an array that owns its elements alone, whatever its strides.
        impl<T: Element, Storage: Data<Elem = T>> From<ArrayBase<Storage, ndarray::Dim<[Ix; $rank]>>>
            for Tensor<T, ($(ranks!(@dyn $axis),)*)>
        {
            fn from(array: ArrayBase<Storage, ndarray::Dim<[Ix; $rank]>>) -> Self {
                Self::from_array(from_ndarray(array))
            }
        }
    )+};
}

ranks!(0 [] 1 [A] 2 [A B] 3 [A B C] 4 [A B C D] 5 [A B C D E] 6 [A B C D E F]);
to_ndarray!([S: Shape] S => IxDyn);

/// Fails if the shape is not `S`, or the rank is above 32. Does not copy an array that owns its elements alone.
impl<T: Element, S: Shape, Storage: Data<Elem = T>> TryFrom<ArrayBase<Storage, IxDyn>> for Tensor<T, S> {
    type Error = Error;

    fn try_from(array: ArrayBase<Storage, IxDyn>) -> Result<Self> {
        Self::finish("try_from", S::PATTERN.check(array.shape()).map(|()| from_ndarray(array)))
    }
}
