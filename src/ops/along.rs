//! Ops that work along one axis: normalising, running totals and differences.

use super::elementwise::meet;
use crate::backend::{Array, Backend, JoinBackend, ScanOp};
use crate::dtype::{BinaryOp, DType, Element, Float, Number, Real, RealToFloat, ToTotal, convert};
use crate::error::{Result, ensure, fallible};
use crate::shape::{AxisOf, Dyn, LastAxis, SameShape, Shape};
use crate::tensor::Tensor;

/// Runs a primitive in the working dtype of `dtype`, and rounds its result to `dtype`.
fn in_working_dtype<B: Backend>(
    x: Array<B>,
    dtype: DType,
    primitive: impl FnOnce(&Array<B>) -> Result<Array<B>>,
) -> Result<Array<B>> {
    if x.len() == 0 { x.cast(dtype) } else { primitive(&x.cast(dtype.working())?)?.cast(dtype) }
}

fn normalize<B: Backend>(x: Array<B>, axis: usize, dtype: DType, log: bool) -> Result<Array<B>> {
    in_working_dtype(x, dtype, |x| if log { B::log_softmax(x, axis) } else { B::softmax(x, axis) })
}

fn scan<B: Backend>(op: ScanOp, x: Array<B>, axis: usize, dtype: DType) -> Result<Array<B>> {
    in_working_dtype(x, dtype, |x| B::scan(op, x, axis))
}

fn layer_norm<B: JoinBackend<D, Output = C>, D: Backend, C: Backend>(
    x: Array<B>,
    [gain, bias]: [Array<D>; 2],
    eps: f64,
) -> Result<Array<C>> {
    for (name, vector) in [("gain", &gain), ("bias", &bias)] {
        let fits = matches!((vector.dims(), x.dims()), ([len], [.., last]) if len == last);
        ensure!(
            fits,
            Shape,
            "the {name} has shape {:?}, not that of the last axis of {:?}",
            vector.dims(),
            x.dims()
        );
    }
    ensure!(eps >= 0.0, Value, "eps must be zero or more, but is {eps}");
    let dtype = x.dtype;
    let [x, gain] = meet(x, gain, dtype.working())?;
    let bias = C::receive(x.backend(), &bias)?.cast(dtype.working())?;
    in_working_dtype(x, dtype, |x| C::layer_norm(x, &gain, &bias, eps))
}

fn diff<B: Backend>(x: Array<B>, axis: usize) -> Result<Array<B>> {
    let len = x.dims()[axis].saturating_sub(1);
    x.clone().narrow(axis, len.min(1), len).binary(BinaryOp::Sub, x.narrow(axis, 0, len))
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
        Tensor::typed(normalize(self.array(), axis.resolve(self.dims())?, F::DTYPE, false)?)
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
        Tensor::typed(normalize(self.array(), axis.resolve(self.dims())?, F::DTYPE, true)?)
    }

    /// Returns `(x - mean) / sqrt(variance + eps) * gain + bias` along the last axis, with the population
    /// variance.
    ///
    /// # Panics
    ///
    /// If `gain` or `bias` turns out not to have the last axis's length, or `eps` is negative or NaN.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let y = tensor![[1.0, 5.0]].layer_norm(&tensor![2.0, 2.0], &tensor![0.0, 10.0], 0.0);
    /// assert_eq!(y, tensor![[-2.0, 12.0]]);
    /// ```
    #[fallible]
    pub fn layer_norm<Last, G: Shape, H: Shape, D: Backend, C: Backend>(
        &self,
        gain: &Tensor<T, G, D>,
        bias: &Tensor<T, H, D>,
        eps: impl Real,
    ) -> Result<Tensor<T, S, C>>
    where
        T: Float,
        LastAxis: AxisOf<S, Dim = Last>,
        (Last,): SameShape<G> + SameShape<H>,
        B: JoinBackend<D, Output = C>,
    {
        Tensor::typed(layer_norm(self.array(), [gain.array(), bias.array()], convert(&eps))?)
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
        Tensor::typed(scan(ScanOp::Sum, self.array(), axis.resolve(self.dims())?, U::DTYPE)?)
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
        Tensor::typed(scan(ScanOp::Prod, self.array(), axis.resolve(self.dims())?, U::DTYPE)?)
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
