//! The normalising layers that keep no statistics.

use super::sizes::{LayerSizes, parts_of};
use crate::Tensors;
use crate::backend::{Backend, Cpu, JoinBackend};
use crate::dtype::{DType, Float};
use crate::error::{Result, fallible};
use crate::shape::{Axis, AxisOf, Dim, IntoShape, LastAxis, SameDim, Shape};
use crate::tensor::{Tensor, checked_dims};

/// PyTorch's default for all but `RMSNorm`.
pub(super) const EPS: f64 = 1e-5;

/// [`layer_norm`](Tensor::layer_norm) along the last axis, with the size `shape![features]`.
///
/// # Examples
///
/// ```
/// use tenshape::{nn::LayerNorm, prelude::*};
///
/// let norm = LayerNorm::new(shape![2]).eps(0.0);
/// assert_eq!(norm.forward(&tensor![[1.0, 5.0]]), tensor![[-1.0, 1.0]]);
/// ```
#[derive(Tensors)]
#[tensors(crate = crate, derive(Clone, Debug))]
pub struct LayerNorm<T: Float, S: LayerSizes<1>, B: Backend = Cpu> {
    /// The gain of each feature.
    pub weight: Tensor<T, S, B>,
    /// The bias of each feature.
    pub bias: Option<Tensor<T, S, B>>,
    #[tensors(skip)]
    eps: Option<f64>,
}

impl<T: Float, Features: Dim> LayerNorm<T, (Features,)> {
    /// Returns a layer with a weight of ones and a bias of zeros.
    ///
    /// # Panics
    ///
    /// If the weight does not fit in memory.
    #[fallible(LayerNorm)]
    pub fn new(size: impl IntoShape<Output = (Features,)>) -> Result<Self> {
        let weight = Tensor::try_ones(size)?;
        Ok(Self { bias: Some(Tensor::try_zeros(weight.shape())?), weight, eps: None })
    }
}

impl<T: Float, Features: Dim, B: Backend> LayerNorm<T, (Features,), B> {
    /// Sets what is added to the variance. The default is 1e-5. Files do not hold it.
    #[must_use]
    pub fn eps(self, eps: f64) -> Self {
        Self { eps: Some(eps), ..self }
    }

    /// Returns this layer with no bias: PyTorch's `bias=False`.
    #[must_use]
    pub fn without_bias(self) -> Self {
        Self { bias: None, ..self }
    }

    /// Normalises `x` along its last axis, and applies the weight and the bias.
    ///
    /// # Panics
    ///
    /// If lengths known only at run time do not fit, or `eps` is negative or NaN.
    #[fallible(LayerNorm)]
    pub fn forward<X: Shape, Last, D, C: Backend>(&self, x: &Tensor<T, X, D>) -> Result<Tensor<T, X, C>>
    where
        LastAxis: AxisOf<X, Dim = Last>,
        Last: SameDim<Features>,
        D: Backend + JoinBackend<B, Output = C>,
    {
        let zeros = || Tensor::typed(self.weight.array().zeros(self.weight.dims())?);
        x.try_layer_norm(&self.weight, &self.bias.clone().map_or_else(zeros, Ok)?, self.eps.unwrap_or(EPS))
    }
}

/// [`rms_norm`](Tensor::rms_norm) along the last axis, with the size `shape![features]`.
///
/// # Examples
///
/// ```
/// use tenshape::{nn::RmsNorm, prelude::*};
///
/// assert_close!(RmsNorm::new(shape![2]).forward(&tensor![[1.0, -7.0]]), tensor![[0.2, -1.4]]);
/// ```
#[derive(Tensors)]
#[tensors(crate = crate, derive(Clone, Debug))]
pub struct RmsNorm<T: Float, S: LayerSizes<1>, B: Backend = Cpu> {
    /// The gain of each feature.
    pub weight: Tensor<T, S, B>,
    #[tensors(skip)]
    eps: Option<f64>,
}

impl<T: Float, Features: Dim> RmsNorm<T, (Features,)> {
    /// Returns a layer with a weight of ones.
    ///
    /// # Panics
    ///
    /// If the weight does not fit in memory.
    #[fallible(RmsNorm)]
    pub fn new(size: impl IntoShape<Output = (Features,)>) -> Result<Self> {
        Ok(Self { weight: Tensor::try_ones(size)?, eps: None })
    }
}

impl<T: Float, Features: Dim, B: Backend> RmsNorm<T, (Features,), B> {
    /// Sets what is added to the mean square. The default is `f64::EPSILON` in `f64`, and otherwise `f32::EPSILON`. Files do
    /// not hold it.
    #[must_use]
    pub fn eps(self, eps: f64) -> Self {
        Self { eps: Some(eps), ..self }
    }

    /// Divides `x` by its root mean square along the last axis, and applies the weight.
    ///
    /// # Panics
    ///
    /// If lengths known only at run time do not fit, or `eps` is negative or NaN.
    #[fallible(RmsNorm)]
    pub fn forward<X: Shape, Last, D, C: Backend>(&self, x: &Tensor<T, X, D>) -> Result<Tensor<T, X, C>>
    where
        LastAxis: AxisOf<X, Dim = Last>,
        Last: SameDim<Features>,
        D: Backend + JoinBackend<B, Output = C>,
    {
        let default = if T::DTYPE == DType::F64 { f64::EPSILON } else { f32::EPSILON.into() };
        x.try_rms_norm(&self.weight, self.eps.unwrap_or(default))
    }
}

/// [`group_norm`](Tensor::group_norm) of the channels on axis 1, with the sizes `shape![groups, channels]`.
///
/// Files do not hold the number of groups. If the type does not either, load into a layer made by [`new`](Self::new).
///
/// # Examples
///
/// ```
/// use tenshape::{nn::GroupNorm, prelude::*};
///
/// let norm = GroupNorm::new(shape![2, 4]).eps(0.0);
/// assert_close!(norm.forward(&tensor![[1.0, 5.0, 30.0, 10.0]]), tensor![[-1.0, 1.0, 1.0, -1.0]]);
/// ```
#[derive(Tensors)]
#[tensors(crate = crate, derive(Clone, Debug))]
#[doc(alias = "InstanceNorm")]
pub struct GroupNorm<T: Float, S: LayerSizes<2>, B: Backend = Cpu> {
    /// The gain of each channel.
    pub weight: Tensor<T, (S::Second,), B>,
    /// The bias of each channel.
    pub bias: Tensor<T, (S::Second,), B>,
    #[tensors(skip)]
    groups: Option<usize>,
    #[tensors(skip)]
    eps: Option<f64>,
}

impl<T: Float, Groups: Dim, Channels: Dim> GroupNorm<T, (Groups, Channels)> {
    /// Returns a layer with a weight of ones and a bias of zeros.
    ///
    /// # Panics
    ///
    /// If the groups do not divide the channels, or the weight does not fit in memory.
    #[fallible(GroupNorm)]
    pub fn new(sizes: impl IntoShape<Output = (Groups, Channels)>) -> Result<Self> {
        let sizes = checked_dims(&sizes)?;
        let groups = Some(parts_of::<Groups>(Some(sizes[0]), "groups", sizes[1], "channels")?);
        let weight = Tensor::<T, _>::try_ones([sizes[1]])?.try_into_shape()?;
        Ok(Self { bias: Tensor::try_zeros(weight.shape())?, weight, groups, eps: None })
    }
}

impl<T: Float, Groups: Dim, Channels: Dim, B: Backend> GroupNorm<T, (Groups, Channels), B> {
    /// Sets what is added to the variance. The default is 1e-5. Files do not hold it.
    #[must_use]
    pub fn eps(self, eps: f64) -> Self {
        Self { eps: Some(eps), ..self }
    }

    /// Normalises each group of channels of each sample in `x`, and applies the weight and the bias.
    ///
    /// # Panics
    ///
    /// If lengths known only at run time do not fit, the number of groups is unknown, or `eps` is negative or NaN.
    #[fallible(GroupNorm)]
    pub fn forward<X: Shape, Second, D, C: Backend>(&self, x: &Tensor<T, X, D>) -> Result<Tensor<T, X, C>>
    where
        Axis<1>: AxisOf<X, Dim = Second>,
        Second: SameDim<Channels>,
        D: Backend + JoinBackend<B, Output = C>,
    {
        let groups = parts_of::<Groups>(self.groups, "groups", self.weight.len(), "channels")?;
        x.try_group_norm(groups, &self.weight, &self.bias, self.eps.unwrap_or(EPS))
    }
}
