//! Joining tensors along an axis, old or new.

use std::borrow::Borrow;

use crate::backend::{Array, Backend, JoinBackend};
use crate::dtype::{Element, Upcast};
use crate::error::{Result, ensure, error, fallible};
use crate::ops::elementwise::broadcast::meet;
use crate::shape::{AddLen, AxisOf, Concat, Dim, Dyn, Len, NewAxisOf, SameShape, Shape, check_concat};
use crate::storage::{Dims, FixedLayout, Stack, fixed};
use crate::tensor::Tensor;

fn first<B: Backend>(parts: &[Array<B>]) -> Result<&[usize]> {
    parts.first().map(Array::dims).ok_or_else(|| error!(Shape, "there is no tensor to join"))
}

pub fn concat<B: Backend>(parts: &[Array<B>], axis: usize) -> Result<Array<B>> {
    check_concat(parts.iter().map(Array::dims), axis)?;
    B::concat(parts, axis)
}

fn stack<B: Backend>(parts: Vec<Array<B>>, axis: usize) -> Result<Array<B>> {
    let dims = Dims::from_slice(first(&parts)?);
    for (position, part) in parts.iter().enumerate() {
        ensure!(
            part.dims() == &dims[..],
            Shape,
            "tensor {position} has shape {:?}, but the first has {dims:?}",
            part.dims()
        );
    }
    concat(&parts.into_iter().map(|part| part.unsqueeze(axis)).collect::<Vec<_>>(), axis)
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Copies two fixed tensors to their layouts in a fixed result.
    #[inline(always)]
    fn fixed_join<V: Element, Z: Shape, D: Backend, U: Element, O: Shape, C: Backend>(
        &self,
        other: &Tensor<V, Z, D>,
        first: &FixedLayout,
        second: &FixedLayout,
    ) -> Result<Tensor<U, O, C>> {
        let (left, right) = (&mut Stack::new(), &mut Stack::new());
        let (a, b) = (self.row_major_as(left), other.row_major_as(right));
        Tensor::fixed_with(
            #[inline(always)]
            |results| {
                fixed::copy(S::DIMS, a, &S::ROW_MAJOR, results, first);
                fixed::copy(Z::DIMS, b, &Z::ROW_MAJOR, results, second);
            },
        )
    }

    /// Joins two tensors along an axis, in their common dtype. Static lengths add up; along a named or `Dyn`
    /// axis the other tensor may have any axis, and the result's is `Dyn` until [`Self::rename`] names it.
    ///
    /// # Panics
    ///
    /// If another axis turns out to differ, or an axis given at run time is not there.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let rows: Tensor<i32, shape![3, 2]> = tensor![[1, 2], [3, 4]].concat(Axis::<0>, &tensor![[5, 6]]);
    /// assert_eq!(rows, tensor![[1, 2], [3, 4], [5, 6]]);
    /// ```
    #[fallible]
    #[doc(alias("cat", "concatenate"))]
    #[inline]
    pub fn concat<
        At,
        P,
        V: Element,
        Z: Shape,
        D: Backend,
        Left,
        Right,
        N: Dim,
        U: Element,
        O: Shape,
        C: Backend,
    >(
        &self,
        axis: impl AxisOf<S, At, Place = P>,
        other: &Tensor<V, Z, D>,
    ) -> Result<Tensor<U, O, C>>
    where
        T: Upcast<V, Output = U>,
        S: Concat<Z, P, Left = Left, Right = Right, Output<N> = O>,
        Left: AddLen<Right, Output = N>,
        B: JoinBackend<D, Output = C>,
    {
        let axis = axis.resolve(self.dims())?;
        if const { Self::FIXED && Tensor::<V, Z, D>::FIXED && Tensor::<U, O, C>::FIXED } {
            let second = O::ROW_MAJOR.slice_axis(axis, S::DIMS[axis], 1);
            return self.fixed_join(other, &O::ROW_MAJOR, &second);
        }
        Tensor::typed(concat(&meet(self.array(), other.array(), U::DTYPE)?, axis)?)
    }

    /// Joins two tensors of one shape along a new axis of length 2, in their common dtype.
    ///
    /// # Panics
    ///
    /// If the shapes turn out to differ, or a position given at run time is outside the result.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![1, 2].stack(Axis::<1>, &tensor![3, 4]), tensor![[1, 3], [2, 4]]);
    /// ```
    #[fallible]
    #[inline]
    pub fn stack<V: Element, Z: Shape, D: Backend, Common, U: Element, O: Shape, C: Backend>(
        &self,
        axis: impl NewAxisOf<Common, Output<Len<2>> = O>,
        other: &Tensor<V, Z, D>,
    ) -> Result<Tensor<U, O, C>>
    where
        T: Upcast<V, Output = U>,
        S: SameShape<Z, Output = Common>,
        B: JoinBackend<D, Output = C>,
    {
        let axis = axis.resolve_new(self.dims())?;
        if const { Self::FIXED && Tensor::<V, Z, D>::FIXED && Tensor::<U, O, C>::FIXED } {
            let second = O::ROW_MAJOR.slice_axis(axis, 1, 1).squeeze(axis);
            return self.fixed_join(other, &O::ROW_MAJOR.squeeze(axis), &second);
        }
        Tensor::typed(stack(meet(self.array(), other.array(), U::DTYPE)?.into(), axis)?)
    }

    /// Joins any number of tensors, or references to them, along an axis, which becomes `Dyn`.
    ///
    /// # Panics
    ///
    /// If there are none, another axis turns out to differ, or an axis given at run time is not there.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let parts = [tensor![1, 2], tensor![3, 4], tensor![5, 6]];
    /// assert_eq!(Tensor::concat_all(Axis::<0>, &parts), tensor![1, 2, 3, 4, 5, 6]);
    /// ```
    #[fallible]
    pub fn concat_all<At, O: Shape>(
        axis: impl AxisOf<S, At, Splice<(Dyn,)> = O>,
        tensors: impl IntoIterator<Item: Borrow<Self>>,
    ) -> Result<Tensor<T, O, B>> {
        let parts: Vec<_> = tensors.into_iter().map(|part| part.borrow().array()).collect();
        Tensor::typed(concat(&parts, axis.resolve(first(&parts)?)?)?)
    }

    /// Joins any number of tensors of one shape, or references to them, along a new `Dyn` axis.
    ///
    /// # Panics
    ///
    /// If there are none, the shapes turn out to differ, or a position given at run time is outside the result.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let rows = Tensor::stack_all(Axis::<0>, (1..=3).map(|k| tensor![k, -k]));
    /// assert_eq!(rows, tensor![[1, -1], [2, -2], [3, -3]]);
    /// ```
    #[fallible]
    pub fn stack_all<O: Shape>(
        axis: impl NewAxisOf<S, Output<Dyn> = O>,
        tensors: impl IntoIterator<Item: Borrow<Self>>,
    ) -> Result<Tensor<T, O, B>> {
        let parts: Vec<_> = tensors.into_iter().map(|part| part.borrow().array()).collect();
        let axis = axis.resolve_new(first(&parts)?)?;
        Tensor::typed(stack(parts, axis)?)
    }
}
