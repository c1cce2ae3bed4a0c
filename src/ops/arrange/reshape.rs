//! Ops that give the same elements another shape or order. They share the buffer where strides allow it.

use std::marker::PhantomData;

use crate::backend::{Array, Backend};
use crate::dtype::Element;
use crate::error::{Report, Result, ensure, fallible};
use crate::shape::{
    AxisOf, BroadcastTo, Dim, DynShape, Flatten, IntoShape, Matrix, MayBeOne, NewAxisOf, One, OrderOf,
    ReshapeProbe, ReshapeTarget, SameCount, Shape, check_broadcast_to, check_matrix,
};
use crate::storage::{AxisSet, Dims, count};
use crate::tensor::{Tensor, checked_dims};

fn reshape<B: Backend>(x: Array<B>, dims: &[usize]) -> Result<Array<B>> {
    let wanted = count(dims)?;
    ensure!(
        wanted == x.len(),
        Shape,
        "cannot reshape {:?} into {dims:?}: {} elements, not {wanted}",
        x.dims(),
        x.len()
    );
    x.reshape(dims)
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Swaps the last two axes.
    ///
    /// # Panics
    ///
    /// If a `DynShape` has fewer than two.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[1, 2, 3], [4, 5, 6]].transpose(), tensor![[1, 4], [2, 5], [3, 6]]);
    /// ```
    #[fallible]
    #[inline]
    pub fn transpose<O: Shape>(&self) -> Result<Tensor<T, O, B>>
    where
        S: Matrix<Output = O>,
    {
        if const { Self::FIXED } {
            return Ok(self.fixed_view(|layout| layout.swap_axes(S::DIMS.len() - 2, S::DIMS.len() - 1)));
        }
        check_matrix(self.dims())?;
        Tensor::typed(self.array().transpose())
    }

    /// Puts the axes in a new order: a tuple of positions or names, or `usize`s, which give `Dyn` axes.
    ///
    /// # Panics
    ///
    /// If an order given at run time does not list each axis exactly once.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let image = Tensor::<u8, _>::zeros(shape![48, 64, 3]);
    /// let planes: Tensor<u8, shape![3, 48, 64]> = image.permute((Axis::<2>, Axis::<0>, Axis::<1>));
    /// assert_eq!(planes, image.permute([2, 0, 1]));
    /// ```
    #[fallible]
    #[inline]
    pub fn permute<At, O: Shape>(&self, order: impl OrderOf<S, At, Output = O>) -> Result<Tensor<T, O, B>> {
        let order = order.resolve_order(self.dims())?;
        if const { Self::has_fixed_view::<O>() } {
            return Ok(self.fixed_view(|layout| layout.permute(&order)));
        }
        Tensor::typed(self.array().permute(&order))
    }

    /// Swaps two axes: PyTorch's `transpose(a, b)`.
    ///
    /// # Panics
    ///
    /// If an axis given at run time is not there.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let x = Tensor::<u8, _>::zeros(shape![2, 3, 4, 5]);
    /// let y: Tensor<u8, shape![2, 4, 3, 5]> = x.swap_axes(Axis::<1>, Axis::<2>);
    /// assert_eq!(y.dims(), [2, 4, 3, 5]);
    /// ```
    #[fallible]
    #[doc(alias = "swapaxes")]
    #[inline]
    pub fn swap_axes<At, Bt, First: Dim, Second: Dim, P, Halfway, O: Shape>(
        &self,
        a: impl AxisOf<S, At, Dim = First, Splice<(Second,)> = Halfway>,
        b: impl AxisOf<S, Bt, Dim = Second, Place = P>,
    ) -> Result<Tensor<T, O, B>>
    where
        P: AxisOf<Halfway, Splice<(First,)> = O>,
    {
        let (a, b) = (a.resolve(self.dims())?, b.resolve(self.dims())?);
        if const { Self::has_fixed_view::<O>() } {
            return Ok(self.fixed_view(|layout| layout.swap_axes(a, b)));
        }
        let mut order: Dims = (0..self.rank()).collect();
        order.swap(a, b);
        Tensor::typed(self.array().permute(&order))
    }

    /// Gives the elements, in row-major order, the shape that [`to![..]`](crate::to) describes. It copies
    /// only if no strides can express the result.
    ///
    /// # Panics
    ///
    /// If lengths known only at run time hold another number of elements.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[1, 2, 3], [4, 5, 6]].reshape(to![3, 2]), tensor![[1, 2], [3, 4], [5, 6]]);
    /// ```
    #[fallible]
    #[doc(alias("view"))]
    #[inline]
    pub fn reshape<O: Shape, Equal: SameCount<S, O>>(
        &self,
        target: impl FnOnce(ReshapeProbe<S>) -> ReshapeTarget<O, Equal>,
    ) -> Result<Tensor<T, O, B>> {
        let lengths = target(ReshapeProbe(PhantomData)).0;
        if const { Self::FIXED && Tensor::<T, O, B>::FIXED && Self::FIXED_COUNT == Tensor::<T, O, B>::FIXED_COUNT }
        {
            lengths.check(S::DIMS, O::DIMS, O::PATTERN)?;
            return self.fixed_reshape();
        }
        let dims = lengths.resolve(self.dims())?;
        O::PATTERN.check(&dims)?;
        Tensor::typed(reshape(self.array(), &dims)?)
    }

    /// As [`Self::reshape`], to lengths whose number is known only at run time.
    ///
    /// # Panics
    ///
    /// If they hold another number of elements, or there are more than 32.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![1, 2, 3, 4].reshape_dyn([2, 2]), tensor![[1, 2], [3, 4]]);
    /// ```
    #[fallible]
    pub fn reshape_dyn(&self, dims: impl IntoShape) -> Result<Tensor<T, DynShape, B>> {
        Tensor::typed(reshape(self.array(), &checked_dims(&dims)?)?)
    }

    /// Returns all the elements along one axis, in row-major order.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let flat: Tensor<i32, shape![4]> = tensor![[1, 2], [3, 4]].flatten();
    /// assert_eq!(flat, tensor![1, 2, 3, 4]);
    /// ```
    #[must_use]
    #[track_caller]
    #[doc(alias("ravel"))]
    #[inline]
    pub fn flatten<N: Dim>(&self) -> Tensor<T, (N,), B>
    where
        S: Flatten<Output = N>,
    {
        if const { Self::FIXED && Tensor::<T, (N,), B>::FIXED } {
            return self.fixed_reshape().in_op("flatten").or_panic();
        }
        Tensor::finish("flatten", self.array().reshape(&[self.len()])).or_panic()
    }

    /// Removes an axis of length 1.
    ///
    /// # Panics
    ///
    /// If the axis turns out to have another length, or is given at run time and is not there.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[1, 2]].squeeze(Axis::<0>), tensor![1, 2]);
    /// ```
    #[fallible]
    #[inline]
    pub fn squeeze<At, D: MayBeOne, O: Shape>(
        &self,
        axis: impl AxisOf<S, At, Dim = D, Splice<()> = O>,
    ) -> Result<Tensor<T, O, B>> {
        let (axis, dims) = (axis.resolve(self.dims())?, self.dims());
        ensure!(dims[axis] == 1, Shape, "axis {axis} of shape {dims:?} does not have length 1");
        if const { Self::has_fixed_view::<O>() } {
            return Ok(self.fixed_view(|layout| layout.squeeze(axis)));
        }
        Tensor::typed(self.array().squeeze(AxisSet::one(axis)))
    }

    /// Inserts an axis of length 1, which will have the given position in the result.
    ///
    /// # Panics
    ///
    /// If a position given at run time is outside the result, or its rank would be above 32.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let column: Tensor<i32, shape![2, 1]> = tensor![1, 2].unsqueeze(Axis::<-1>);
    /// assert_eq!(column, tensor![[1], [2]]);
    /// ```
    #[fallible]
    #[doc(alias("expand_dims"))]
    #[inline]
    pub fn unsqueeze<O: Shape>(&self, axis: impl NewAxisOf<S, Output<One> = O>) -> Result<Tensor<T, O, B>> {
        let axis = axis.resolve_new(self.dims())?;
        if const { Self::has_fixed_view::<O>() } {
            return Ok(self.fixed_view(|layout| layout.unsqueeze(axis)));
        }
        Tensor::typed(self.array().unsqueeze(axis))
    }

    /// Stretches to a larger shape, without a copy.
    ///
    /// # Panics
    ///
    /// If lengths known only at run time do not broadcast to it.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![1, 2].broadcast_to(shape![2, 2]), tensor![[1, 2], [1, 2]]);
    /// ```
    #[fallible]
    #[doc(alias("expand"))]
    #[inline]
    pub fn broadcast_to<O: Shape>(&self, shape: impl IntoShape<Output = O>) -> Result<Tensor<T, O, B>>
    where
        S: BroadcastTo<O>,
    {
        let dims = checked_dims(&shape)?;
        if const { Self::has_fixed_view::<O>() } {
            return Ok(self.fixed_view(|layout| layout.broadcast(S::DIMS, O::DIMS.len())));
        }
        check_broadcast_to((self.dims(), S::PATTERN), &dims)?;
        Tensor::typed(self.array().broadcast(&dims)?)
    }

    /// Gives one axis another type: a name, `Dyn`, or a static length such as `Len::<3>`. With an axis given
    /// at run time the result's lengths are all `Dyn`; [`Self::into_shape`] retypes a whole shape.
    ///
    /// # Panics
    ///
    /// If the axis does not have that static length, or is given at run time and is not there.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// axes!(Past);
    /// let cache = Tensor::<f32, _>::zeros(shape![Past = 2, 4]);
    /// let cache: Tensor<f32, shape![Past, 4]> =
    ///     cache.concat(Past, &Tensor::<f32, _>::ones(shape![1, 4])).rename(Axis::<0>, Past);
    /// assert_eq!(cache.dims(), [3, 4]);
    /// ```
    #[fallible]
    pub fn rename<At, D: Dim, O: Shape>(
        &self,
        axis: impl AxisOf<S, At, Splice<(D,)> = O>,
        name: D,
    ) -> Result<Tensor<T, O, B>> {
        let (axis, dims, _) = (axis.resolve(self.dims())?, self.dims(), name);
        let fits = D::KIND.len().is_none_or(|len| len == dims[axis]);
        ensure!(fits, Shape, "axis {axis} of shape {dims:?} does not have length {}", D::KIND);
        if const { Self::has_fixed_view::<O>() } {
            return Ok(self.fixed_view(|layout| *layout));
        }
        Tensor::typed(self.array())
    }
}
