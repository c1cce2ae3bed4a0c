//! Batch normalisation, with its running statistics.

use super::Mode;
use super::norm::EPS;
use super::sizes::{LayerSizes, check_field};
use crate::Tensors;
use crate::backend::{Array, Backend, Cpu, JoinBackend, Term};
use crate::data::Buffer;
use crate::dtype::{BinaryOp, Float, Scalar};
use crate::error::{Result, ensure, fallible};
use crate::shape::{Axis, AxisOf, Dim, IntoShape, SameDim, Shape};
use crate::tensor::Tensor;

/// PyTorch's default.
const MOMENTUM: f64 = 0.1;

/// Batch normalisation of the channels on axis 1, with the size `shape![channels]`. It takes inputs of any rank from 2.
///
/// # Examples
///
/// ```
/// use tenshape::{nn::{BatchNorm, Mode}, prelude::*};
///
/// let norm = BatchNorm::new(shape![1]).eps(0.0);
/// assert_eq!(norm.forward(&tensor![[1.0], [5.0]], Mode::Train), tensor![[-1.0], [1.0]]);
/// assert_close!(norm.running_mean.get(), tensor![0.3]);
/// assert_close!(norm.forward(&tensor![[0.3]], Mode::Eval), tensor![[0.0]], atol = 1e-6);
/// ```
#[derive(Tensors)]
#[tensors(crate = crate, derive(Clone, Debug))]
#[doc(alias("BatchNorm1d", "BatchNorm2d", "BatchNorm3d"))]
pub struct BatchNorm<T: Float, S: LayerSizes<1>, B: Backend = Cpu> {
    /// The gain of each channel.
    pub weight: Tensor<T, S, B>,
    /// The bias of each channel.
    pub bias: Tensor<T, S, B>,
    /// The moving average of each channel's mean.
    pub running_mean: Buffer<T, S, B>,
    /// The moving average of each channel's unbiased variance.
    pub running_var: Buffer<T, S, B>,
    /// How many batches the layer has been trained on.
    pub num_batches_tracked: Buffer<i64, (), B>,
    #[tensors(skip)]
    eps: Option<f64>,
    #[tensors(skip)]
    momentum: Option<f64>,
}

/// The running statistic called `name`, moved towards the batch's.
fn moved<B: Backend, C: Backend>(
    name: &str,
    running: Array<B>,
    batch: Array<C>,
    momentum: f64,
) -> Result<Array<B>> {
    check_field(name, running.dims(), batch.dims())?;
    let dtype = running.dtype;
    let batch = B::receive(running.backend(), &batch)?.cast(dtype.working())?;
    (Term(running.cast(dtype.working())) * (1.0 - momentum) + Term::new(batch) * momentum).0?.cast(dtype)
}

impl<T: Float, Channels: Dim> BatchNorm<T, (Channels,)> {
    /// Returns a layer with a weight and a running variance of ones, and a bias and a running mean of zeros.
    ///
    /// # Panics
    ///
    /// If the weight does not fit in memory.
    #[fallible(BatchNorm)]
    pub fn new(size: impl IntoShape<Output = (Channels,)>) -> Result<Self> {
        let ones = Tensor::try_ones(size)?;
        let zeros = Tensor::try_zeros(ones.shape())?;
        Ok(Self {
            weight: ones.clone(),
            bias: zeros.clone(),
            running_mean: Buffer::new(zeros),
            running_var: Buffer::new(ones),
            num_batches_tracked: Buffer::new(Tensor::scalar(0)),
            eps: None,
            momentum: None,
        })
    }
}

impl<T: Float, Channels: Dim, B: Backend> BatchNorm<T, (Channels,), B> {
    /// Sets what is added to the variance. The default is 1e-5. Files do not hold it.
    #[must_use]
    pub fn eps(self, eps: f64) -> Self {
        Self { eps: Some(eps), ..self }
    }

    /// Sets the share that each batch has in the running statistics. The default is 0.1. Files do not hold it.
    #[must_use]
    pub fn momentum(self, momentum: f64) -> Self {
        Self { momentum: Some(momentum), ..self }
    }

    /// Normalises each channel of `x`, and applies the weight and the bias.
    ///
    /// [`Mode::Eval`] normalises by the running statistics. [`Mode::Train`] normalises by the batch's own, and moves the running
    /// ones towards them, unless the batch is empty. That update reaches the caller's model from inside `value_and_grad` too.
    ///
    /// # Panics
    ///
    /// If lengths known only at run time do not fit, or `eps` is negative or NaN. In training, also if a channel has only one
    /// value, or the momentum is not from 0 to 1.
    #[fallible(BatchNorm)]
    pub fn forward<X: Shape, Second, D, C: Backend>(
        &self,
        x: &Tensor<T, X, D>,
        mode: Mode,
    ) -> Result<Tensor<T, X, C>>
    where
        Axis<1>: AxisOf<X, Dim = Second>,
        Second: Dim + SameDim<Channels>,
        D: Backend + JoinBackend<B, Output = C>,
    {
        let (eps, momentum) = (self.eps.unwrap_or(EPS), self.momentum.unwrap_or(MOMENTUM));
        let (mean, variance) = (self.running_mean.get(), self.running_var.get());
        if mode == Mode::Eval {
            let [x, _] = <D as JoinBackend<B>>::join(x.array(), self.weight.array())?;
            let x = Tensor::<T, X, C>::typed(x)?;
            let [mean, variance, weight, bias] =
                [&mean, &variance, &self.weight, &self.bias].map(|vector| vector.try_to(x.backend()));
            return x.try_batch_norm(&mean?, &variance?, &weight?, &bias?, eps);
        }
        ensure!(
            (0.0..=1.0).contains(&momentum),
            Value,
            "the momentum must be from 0 to 1, but is {momentum}"
        );
        let (y, batch_mean, batch_variance) = x.try_batch_norm_training(&self.weight, &self.bias, eps)?;
        let count =
            self.num_batches_tracked.get().into_array().binary_scalar(BinaryOp::Add, Scalar::Signed(1))?;
        if !x.is_empty() {
            let mean = moved("running_mean", mean.into_array(), batch_mean.into_array(), momentum)?;
            let variance =
                moved("running_var", variance.into_array(), batch_variance.into_array(), momentum)?;
            self.running_mean.set(&Tensor::typed(mean)?);
            self.running_var.set(&Tensor::typed(variance)?);
        }
        self.num_batches_tracked.set(&Tensor::typed(count)?);
        Ok(y)
    }
}
