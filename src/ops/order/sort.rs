//! Sorting along an axis. Every order is stable, and takes NaN as the greatest value.

use crate::backend::SortOrder::{self, Ascending, Descending};
use crate::backend::{Array, Backend};
use crate::cpu::order::fixed;
use crate::dtype::{Element, Ordered};
use crate::error::{Result, ensure, fallible};
use crate::shape::{AxisOf, IntoLength, Shape};
use crate::storage::{AxisSet, Slabs, Stack};
use crate::tensor::{Tensor, checked_dims};

fn positions<B: Backend>(x: Array<B>, axis: usize, order: SortOrder) -> Result<Array<B>> {
    B::argsort(&x, axis, order, x.dims()[axis])
}

macro_rules! sorts {
    ($($(#[$doc:meta])+ $example:literal $name:ident -> $dtype:ty = $run:path, $pick:path[$order:ident];)+) => {$(
        $(#[$doc])+
        ///
        /// # Panics
        ///
        /// If an axis given at run time is not there.
        ///
        /// # Examples
        ///
        /// ```
        /// # use tenshape::prelude::*;
        #[doc = $example]
        /// ```
        #[fallible]
        pub fn $name<At>(&self, axis: impl AxisOf<S, At>) -> Result<Tensor<$dtype, S, B>>
        where
            T: Ordered,
        {
            let axis = axis.resolve(self.dims())?;
            if const { Self::FIXED } {
                return self.fixed_sort(axis, $order, $pick);
            }
            Tensor::typed($run(self.array(), axis, $order)?)
        }
    )+};
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// As [`fixed::sort`], along an axis that may be shorter in the result.
    #[inline]
    fn fixed_sort<U: Element, O: Shape>(
        &self,
        axis: usize,
        order: SortOrder,
        pick: impl Fn(&T, usize) -> U,
    ) -> Result<Tensor<U, O, B>> {
        let (stack, slabs) = (&mut Stack::new(), Slabs::new(S::DIMS, AxisSet::one(axis)));
        let elements = self.row_major(stack);
        Tensor::fixed_with(|results| fixed::sort(elements, slabs, order, results, pick))
    }

    sorts! {
        /// Sorts along an axis, from least to greatest. NaN comes last.
        "assert_eq!(tensor![3, 1, 2].sort(Axis::<0>), tensor![1, 2, 3]);"
        sort -> T = B::sort, fixed::element[Ascending];

        /// Sorts along an axis, from greatest to least. NaN comes first, as in PyTorch.
        "assert_eq!(tensor![3, 1, 2].sort_descending(Axis::<0>), tensor![3, 2, 1]);"
        sort_descending -> T = B::sort, fixed::element[Descending];

        /// Returns the positions that [`Self::sort`] takes its elements from. Equal ones keep their order.
        "assert_eq!(tensor![3, 1, 3].argsort(Axis::<0>), tensor![i64: 1, 0, 2]);"
        argsort -> i64 = positions, fixed::position[Ascending];

        /// Returns the positions that [`Self::sort_descending`] takes its elements from. Equal ones keep
        /// their order.
        "assert_eq!(tensor![3, 1, 3].argsort_descending(Axis::<0>), tensor![i64: 0, 2, 1]);"
        argsort_descending -> i64 = positions, fixed::position[Descending];
    }

    /// Returns the `k` greatest elements along an axis, greatest first, and their positions: the start of
    /// [`Self::sort_descending`], without sorting the rest. `k` is a `usize`, or `Len::<3>` for a static length.
    ///
    /// # Panics
    ///
    /// If the axis is shorter than `k`, or is given at run time and is not there.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let (values, positions) = tensor![0.1, 0.7, 0.2].top_k(Axis::<0>, 2);
    /// assert_eq!(values, tensor![0.7, 0.2]);
    /// assert_eq!(positions, tensor![i64: 1, 2]);
    /// ```
    #[fallible]
    #[allow(clippy::type_complexity, reason = "a pair of tensors")]
    #[doc(alias("topk"))]
    pub fn top_k<At, K: IntoLength, O: Shape>(
        &self,
        axis: impl AxisOf<S, At, Splice<(K::Output,)> = O>,
        k: K,
    ) -> Result<(Tensor<T, O, B>, Tensor<i64, O, B>)>
    where
        T: Ordered,
    {
        let (axis, k, dims) = (axis.resolve(self.dims())?, checked_dims(&(k,))?[0], self.dims());
        ensure!(k <= dims[axis], Shape, "cannot take {k} elements from axis {axis} of shape {dims:?}");
        if const { Self::FIXED && Tensor::<T, O, B>::FIXED } {
            let values = self.fixed_sort(axis, Descending, fixed::element)?;
            return Ok((values, self.fixed_sort(axis, Descending, fixed::position)?));
        }
        let x = self.array();
        let positions = B::argsort(&x, axis, Descending, k)?;
        Ok((Tensor::typed(B::gather(&x, axis, &positions)?)?, Tensor::typed(positions)?))
    }
}
