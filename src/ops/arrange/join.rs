//! Joining tensors along an axis, old or new.

use std::borrow::Borrow;

use crate::backend::{Array, Backend, Cpu, JoinBackend};
use crate::cpu::arrange::join::append_joined;
use crate::dtype::{DType, Element, Upcast};
use crate::error::{Result, ensure, error, fallible};
use crate::ops::elementwise::broadcast::meet;
use crate::shape::{
    AddLen, AxisOf, Concat, Dim, Dyn, Len, NewAxisOf, SameShape, Shape, check_concat, check_matrix,
};
use crate::storage::{Dims, FixedLayout, Stack, fixed};
use crate::tensor::Tensor;

fn first<B: Backend>(parts: &[Array<B>]) -> Result<&[usize]> {
    parts.first().map(Array::dims).ok_or_else(|| error!(Shape, "there is no tensor to join"))
}

pub fn concat<B: Backend>(parts: &[Array<B>], axis: usize) -> Result<Array<B>> {
    check_concat(parts.iter().map(Array::dims), axis)?;
    B::concat(parts, axis)
}

pub(super) fn stack<B: Backend>(parts: Vec<Array<B>>, axis: usize) -> Result<Array<B>> {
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

/// Joins rows of matrices. Each of `row_ends` counts the blocks of a row and of those above it.
pub(super) fn block<B: Backend>(blocks: &[Array<B>], row_ends: &[usize]) -> Result<Array<B>> {
    check_matrix(blocks[0].dims())?;
    let (down, across) = (blocks[0].rank() - 2, blocks[0].rank() - 1);
    let starts = std::iter::once(&0).chain(row_ends);
    let ranges: Vec<_> = starts.zip(row_ends).map(|(&start, &end)| start..end).collect();
    let mut shapes = Vec::with_capacity(ranges.len());
    for (position, row) in ranges.iter().map(|range| &blocks[range.clone()]).enumerate() {
        let (own, first) = (row[0].dims(), blocks[0].dims());
        ensure!(own.len() == first.len(), Shape, "blocks of shapes {first:?} and {own:?} differ in rank");
        shapes.push(
            check_concat(row.iter().map(Array::dims), across).map_err(|error| error.in_member(position))?,
        );
    }
    let dims = check_concat(shapes.iter().map(|dims| &dims[..]), down)?;
    // The rows of a single matrix follow one another in memory, so the CPU writes each straight into the result.
    if dims[..down].iter().all(|&len| len == 1)
        && blocks[0].dtype != DType::String
        && let Some(on_host) = blocks.iter().map(|x| x.clone().downcast::<Cpu>()).collect::<Option<Vec<_>>>()
    {
        return blocks[0].constant(Array::build(blocks[0].dtype, &dims, |output| {
            let mut rows = ranges.into_iter().zip(&shapes).filter(|(_, dims)| dims[down] != 0);
            rows.try_for_each(|(range, dims)| append_joined(&on_host[range], across, dims, output))
        })?);
    }
    let rows = ranges.into_iter().map(|range| B::concat(&blocks[range], across));
    B::concat(&rows.collect::<Result<Vec<_>>>()?, down)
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
    /// [`concatenate!`](crate::concatenate) takes more parts, and also lengths that are generic or off the table.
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
    /// [`stack!`](crate::stack) takes more.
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
