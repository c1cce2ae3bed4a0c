//! `softmax` and its logarithm.

use crate::backend::{Array, Backend, FusedOp};
use crate::cpu::nn::softmax::{Form, kernel};
use crate::dtype::{DType, Element, Float, RealToFloat};
use crate::error::{Result, fallible};
use crate::ops::precision::in_working_dtype;
use crate::shape::{AxisOf, Shape};
use crate::tensor::Tensor;

fn normalize<B: Backend>(op: FusedOp, x: Array<B>, axis: usize, dtype: DType) -> Result<Array<B>> {
    let last = x.rank() - 1;
    let rows = in_working_dtype(x.move_axis(axis, last), dtype, |x| Array::fused(op, &[x]))?;
    rows.move_axis(last, axis).contiguous()
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Returns `exp(x) / sum(exp(x))` along an axis, without overflow. Entries of `-inf` give 0, and a lane
    /// of nothing else gives NaN. Integers give `f32`.
    ///
    /// # Panics
    ///
    /// If an axis given at run time is not there.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let scores = tensor![f32::NEG_INFINITY, 1000.0, 1000.0];
    /// assert_eq!(scores.softmax(Axis::<0>), tensor![0.0, 0.5, 0.5]);
    /// ```
    #[fallible]
    pub fn softmax<At, F: Float>(&self, axis: impl AxisOf<S, At>) -> Result<Tensor<F, S, B>>
    where
        T: RealToFloat<Output = F>,
    {
        let axis = axis.resolve(self.dims())?;
        if const { Self::FIXED } {
            return self.map_fixed_lanes(axis, kernel(Form::Plain));
        }
        Tensor::typed(normalize(FusedOp::Softmax, self.array(), axis, F::DTYPE)?)
    }

    /// Returns the logarithm of [`Self::softmax`], which stays accurate where that underflows.
    ///
    /// # Panics
    ///
    /// If an axis given at run time is not there.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![0.0, 1000.0].log_softmax(Axis::<0>), tensor![-1000.0, 0.0]);
    /// ```
    #[fallible]
    pub fn log_softmax<At, F: Float>(&self, axis: impl AxisOf<S, At>) -> Result<Tensor<F, S, B>>
    where
        T: RealToFloat<Output = F>,
    {
        let axis = axis.resolve(self.dims())?;
        if const { Self::FIXED } {
            return self.map_fixed_lanes(axis, kernel(Form::Log));
        }
        Tensor::typed(normalize(FusedOp::LogSoftmax, self.array(), axis, F::DTYPE)?)
    }
}
