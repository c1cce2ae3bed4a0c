//! Running totals and differences along an axis.

use crate::backend::{Array, Backend, ScanOp};
use crate::cpu::reduce::scan::kernel;
use crate::dtype::{BinaryOp, DType, Element, Number, ToTotal};
use crate::error::{Result, fallible};
use crate::ops::precision::in_working_dtype;
use crate::shape::{AxisOf, Dyn, Shape};
use crate::tensor::Tensor;

fn scan<B: Backend>(op: ScanOp, x: Array<B>, axis: usize, dtype: DType) -> Result<Array<B>> {
    in_working_dtype(x, dtype, |x| B::scan(op, x, axis))
}

fn diff<B: Backend>(x: Array<B>, axis: usize) -> Result<Array<B>> {
    let len = x.dims()[axis].saturating_sub(1);
    x.clone().narrow(axis, len.min(1), len).binary(BinaryOp::Sub, x.narrow(axis, 0, len))
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    fn running_totals<U: Element>(&self, op: ScanOp, axis: usize) -> Result<Tensor<U, S, B>> {
        if const { Self::FIXED } {
            return self.map_fixed_lanes(axis, kernel(op, U::DTYPE.working()));
        }
        Tensor::typed(scan(op, self.array(), axis, U::DTYPE)?)
    }

    /// Returns the running sums along an axis, in the dtype of [`Self::sum`].
    ///
    /// # Panics
    ///
    /// If an axis given at run time is not there.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![1, 2, 3].cumsum(Axis::<0>), tensor![1, 3, 6]);
    /// ```
    #[fallible]
    pub fn cumsum<At, U: Number>(&self, axis: impl AxisOf<S, At>) -> Result<Tensor<U, S, B>>
    where
        T: ToTotal<Output = U>,
    {
        self.running_totals(ScanOp::Sum, axis.resolve(self.dims())?)
    }

    /// Returns the running products along an axis, in the dtype of [`Self::prod`].
    ///
    /// # Panics
    ///
    /// If an axis given at run time is not there.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![2, 3, 4].cumprod(Axis::<0>), tensor![2, 6, 24]);
    /// ```
    #[fallible]
    pub fn cumprod<At, U: Number>(&self, axis: impl AxisOf<S, At>) -> Result<Tensor<U, S, B>>
    where
        T: ToTotal<Output = U>,
    {
        self.running_totals(ScanOp::Prod, axis.resolve(self.dims())?)
    }

    /// Returns each element less the one before it along an axis, which becomes one shorter unless it is empty.
    ///
    /// # Panics
    ///
    /// If an axis given at run time is not there.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![1, 4, 9].diff(Axis::<0>), tensor![3, 5]);
    /// ```
    #[fallible]
    pub fn diff<At, O: Shape>(&self, axis: impl AxisOf<S, At, Splice<(Dyn,)> = O>) -> Result<Tensor<T, O, B>>
    where
        T: Number,
    {
        Tensor::typed(diff(self.array(), axis.resolve(self.dims())?)?)
    }
}
