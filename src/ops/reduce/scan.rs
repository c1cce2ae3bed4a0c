//! Running totals and differences along an axis.

use crate::backend::{Array, Backend, ScanOp};
use crate::cpu::reduce::scan::kernel;
use crate::dtype::{BinaryOp, DType, Element, Number, Scalar, ToTotal};
use crate::error::{Result, fallible};
use crate::ops::precision::in_working_dtype;
use crate::shape::{AxisOf, Dyn, Shape};
use crate::storage::AxisSet;
use crate::tensor::Tensor;

fn scan<B: Backend>(op: ScanOp, x: Array<B>, axis: usize, dtype: DType) -> Result<Array<B>> {
    in_working_dtype(x, dtype, |x| B::scan(op, x, axis))
}

/// Scans with the total of no elements put first.
fn scan_from_identity<B: Backend>(op: ScanOp, x: Array<B>, axis: usize, dtype: DType) -> Result<Array<B>> {
    let totals = scan(op, x, axis, dtype)?;
    let identity = totals.scalar(Scalar::Signed((op == ScanOp::Prod).into()))?;
    B::concat(&[identity.broadcast(&AxisSet::one(axis).collapse(totals.dims()))?, totals], axis)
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

    /// As [`Self::cumsum`], with 0, the sum of no elements, put first: the Array API's `include_initial`.
    ///
    /// # Panics
    ///
    /// If an axis given at run time is not there.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![2, 3].cumsum_with_initial(Axis::<0>), tensor![0, 2, 5]);
    /// ```
    #[fallible]
    #[doc(alias("cumulative_sum"))]
    pub fn cumsum_with_initial<At, U: Number, O: Shape>(
        &self,
        axis: impl AxisOf<S, At, Splice<(Dyn,)> = O>,
    ) -> Result<Tensor<U, O, B>>
    where
        T: ToTotal<Output = U>,
    {
        Tensor::typed(scan_from_identity(ScanOp::Sum, self.array(), axis.resolve(self.dims())?, U::DTYPE)?)
    }

    /// As [`Self::cumprod`], with 1, the product of no elements, put first: the Array API's `include_initial`.
    ///
    /// # Panics
    ///
    /// If an axis given at run time is not there.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![2, 3].cumprod_with_initial(Axis::<0>), tensor![1, 2, 6]);
    /// ```
    #[fallible]
    #[doc(alias("cumulative_prod"))]
    pub fn cumprod_with_initial<At, U: Number, O: Shape>(
        &self,
        axis: impl AxisOf<S, At, Splice<(Dyn,)> = O>,
    ) -> Result<Tensor<U, O, B>>
    where
        T: ToTotal<Output = U>,
    {
        Tensor::typed(scan_from_identity(ScanOp::Prod, self.array(), axis.resolve(self.dims())?, U::DTYPE)?)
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

    /// Takes [`Self::diff`] `n` times. For NumPy's `prepend` and `append`, first use [`Self::concat`] or
    /// [`Self::pad_axis`].
    ///
    /// # Panics
    ///
    /// If an axis given at run time is not there.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![1, 4, 9, 16].diff_n(Axis::<0>, 2), tensor![2, 2]);
    /// ```
    #[fallible]
    pub fn diff_n<At, O: Shape>(
        &self,
        axis: impl AxisOf<S, At, Splice<(Dyn,)> = O>,
        n: usize,
    ) -> Result<Tensor<T, O, B>>
    where
        T: Number,
    {
        let (axis, x) = (axis.resolve(self.dims())?, self.array());
        if n >= x.dims()[axis] || x.len() == 0 {
            let len = x.dims()[axis].saturating_sub(n);
            return Tensor::typed(x.narrow(axis, 0, len));
        }
        Tensor::typed((0..n).try_fold(x, |x, _| diff(x, axis))?)
    }
}
