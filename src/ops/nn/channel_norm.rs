//! Normalising activations whose channels are on axis 1.

use super::norm::check_eps;
use crate::backend::channel_norm::{ChannelNormOp, Over};
use crate::backend::{Array, Backend, FusedOp, JoinBackend, Term, UnaryOp, WritesInto};
use crate::dtype::{Element, Float, Real, Scalar, convert};
use crate::error::{Result, ensure, fallible};
use crate::shape::{Axis, AxisOf, Dim, SameShape, Shape};
use crate::tensor::Tensor;

/// Checks that each named vector has an element for each channel of `x`. Brings them all to one backend, in the working dtype.
fn prepare<B: JoinBackend<D, Output = C>, D: Backend, C: Backend, const N: usize>(
    x: Array<B>,
    vectors: [(&str, Array<D>); N],
    eps: f64,
) -> Result<(Array<C>, Vec<Array<C>>)> {
    ensure!(x.rank() >= 2, Shape, "shape {:?} has no axis 1 for the channels", x.dims());
    for (name, vector) in &vectors {
        let (dims, channels) = (x.dims(), x.dims()[1]);
        ensure!(
            vector.dims() == [channels],
            Shape,
            "the {name} has shape {:?}, but shape {dims:?} has {channels} channels on axis 1",
            vector.dims()
        );
    }
    check_eps(eps)?;
    let working = x.dtype.working();
    let [x, _] = B::join(x, vectors[0].1.clone())?;
    let vectors = vectors.iter().map(|(_, vector)| C::receive(x.backend(), vector)?.cast(working));
    let vectors = vectors.collect::<Result<_>>()?;
    Ok((x.cast(working)?, vectors))
}

fn batch_norm<B: Backend>(x: Array<B>, vectors: &[Array<B>], eps: f64) -> Result<Array<B>> {
    let [mean, variance, gain, bias] = vectors else { unreachable!("there are four vectors") };
    if x.len() == 0 {
        return Ok(x);
    }
    let scale = (Term::of(gain) / (Term::of(variance) + eps).unary(UnaryOp::Sqrt)).0?;
    Array::fused(FusedOp::ChannelNorm(ChannelNormOp::Affine), &[&x, mean, &scale, bias])
}

/// The result, the mean and the unbiased variance.
fn batch_norm_training<B: Backend>(x: Array<B>, vectors: &[Array<B>], eps: f64) -> Result<[Array<B>; 3]> {
    if x.len() == 0 {
        let unknown = x.scalar(Scalar::Float(f64::NAN))?.broadcast(vectors[0].dims())?;
        return Ok([x, unknown.clone(), unknown]);
    }
    ensure!(
        x.len() > x.dims()[1],
        Shape,
        "a variance needs two values in each channel, but shape {:?} has one",
        x.dims()
    );
    let op = FusedOp::ChannelNorm(ChannelNormOp::Normalize { over: Over::Batch, eps });
    let results = B::fused_op(op, &[&x, &vectors[0], &vectors[1]])?;
    Ok([results[0].clone(), B::detach(results[1].clone()), B::detach(results[2].clone())])
}

fn group_norm<B: Backend>(x: Array<B>, groups: usize, vectors: &[Array<B>], eps: f64) -> Result<Array<B>> {
    let channels = x.dims()[1];
    ensure!(
        groups > 0 && channels.is_multiple_of(groups),
        Shape,
        "the {channels} channels of shape {:?} do not divide into {groups} groups",
        x.dims()
    );
    if x.len() == 0 {
        return Ok(x);
    }
    let op = FusedOp::ChannelNorm(ChannelNormOp::Normalize { over: Over::Groups(groups), eps });
    Array::fused(op, &[&x, &vectors[0], &vectors[1]])
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Returns `(x - mean) / sqrt(variance + eps) * gain + bias`, where the four vectors run along axis 1.
    ///
    /// This is PyTorch's `batch_norm` in evaluation mode. To normalise by the batch's own statistics, use
    /// [`batch_norm_training`](Self::batch_norm_training).
    ///
    /// # Panics
    ///
    /// If a vector turns out not to have the length of axis 1, or `eps` is negative or NaN.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let (mean, variance) = (tensor![1.0, 0.0], tensor![4.0, 1.0]);
    /// let y = tensor![[5.0, 3.0]].batch_norm(&mean, &variance, &tensor![1.0, 2.0], &tensor![0.0, 10.0], 0.0);
    /// assert_eq!(y, tensor![[2.0, 16.0]]);
    /// ```
    #[fallible]
    pub fn batch_norm<Channels, M: Shape, V: Shape, G: Shape, H: Shape, E: Backend, D: Backend, C: Backend>(
        &self,
        mean: &Tensor<T, M, E>,
        variance: &Tensor<T, V, E>,
        gain: &Tensor<T, G, D>,
        bias: &Tensor<T, H, D>,
        eps: impl Real,
    ) -> Result<Tensor<T, S, C>>
    where
        T: Float,
        Axis<1>: AxisOf<S, Dim = Channels>,
        (Channels,): SameShape<M> + SameShape<V> + SameShape<G> + SameShape<H>,
        B: JoinBackend<D, Output = C>,
        E: WritesInto<C>,
    {
        let (x, affine) =
            prepare(self.array(), [("gain", gain.array()), ("bias", bias.array())], convert(&eps))?;
        let (mean, variance) =
            (C::receive(x.backend(), &mean.array())?, C::receive(x.backend(), &variance.array())?);
        let (x, statistics) =
            prepare::<C, C, C, 2>(x, [("mean", mean), ("variance", variance)], convert(&eps))?;
        let vectors = [statistics, affine].concat();
        Tensor::typed(batch_norm(x, &vectors, convert(&eps))?.cast(T::DTYPE)?)
    }

    /// Normalises each channel, on axis 1, by its mean and population variance over all the other axes, and applies its
    /// gain and bias. This is PyTorch's `batch_norm` in training mode.
    ///
    /// Returns the result, and each channel's mean and *unbiased* variance, which are what running statistics move towards.
    /// No gradient flows through those two. For an empty batch they are NaN.
    ///
    /// # Panics
    ///
    /// If a vector turns out not to have the length of axis 1, a channel has only one value, or `eps` is negative or NaN.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let (y, mean, variance) = tensor![[1.0], [5.0]].batch_norm_training(&tensor![1.0], &tensor![0.0], 0.0);
    /// assert_eq!(y, tensor![[-1.0], [1.0]]);
    ///
    /// let (running_mean, running_variance) = (tensor![0.0], tensor![1.0]);
    /// assert_close!(running_mean * 0.9 + mean * 0.1, tensor![0.3]);
    /// assert_close!(running_variance * 0.9 + variance * 0.1, tensor![1.7]);
    /// ```
    #[fallible]
    #[allow(clippy::type_complexity, reason = "an alias would hide the types from the docs")]
    pub fn batch_norm_training<Channels: Dim, G: Shape, H: Shape, D: Backend, C: Backend>(
        &self,
        gain: &Tensor<T, G, D>,
        bias: &Tensor<T, H, D>,
        eps: impl Real,
    ) -> Result<(Tensor<T, S, C>, Tensor<T, (Channels,), C>, Tensor<T, (Channels,), C>)>
    where
        T: Float,
        Axis<1>: AxisOf<S, Dim = Channels>,
        (Channels,): SameShape<G> + SameShape<H>,
        B: JoinBackend<D, Output = C>,
    {
        let (x, vectors) =
            prepare(self.array(), [("gain", gain.array()), ("bias", bias.array())], convert(&eps))?;
        let [y, mean, variance] = batch_norm_training(x, &vectors, convert(&eps))?.map(|x| x.cast(T::DTYPE));
        Ok((Tensor::typed(y?)?, Tensor::typed(mean?)?, Tensor::typed(variance?)?))
    }

    /// Splits the channels, on axis 1, into `groups` runs, normalises each run of each sample by its own mean and population
    /// variance, and applies each channel's gain and bias.
    ///
    /// With as many groups as channels, this is instance normalisation.
    ///
    /// # Panics
    ///
    /// If `groups` does not divide the channels, a vector turns out not to have the length of axis 1, or `eps` is negative
    /// or NaN.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let (gain, bias) = (tensor![1.0, 1.0, 2.0, 2.0], Tensor::zeros(shape![4]));
    /// let y = tensor![[1.0, 5.0, 30.0, 10.0]].group_norm(2, &gain, &bias, 0.0);
    /// assert_close!(y, tensor![[-1.0, 1.0, 2.0, -2.0]]);
    /// ```
    #[doc(alias = "instance_norm")]
    #[fallible]
    pub fn group_norm<Channels, G: Shape, H: Shape, D: Backend, C: Backend>(
        &self,
        groups: usize,
        gain: &Tensor<T, G, D>,
        bias: &Tensor<T, H, D>,
        eps: impl Real,
    ) -> Result<Tensor<T, S, C>>
    where
        T: Float,
        Axis<1>: AxisOf<S, Dim = Channels>,
        (Channels,): SameShape<G> + SameShape<H>,
        B: JoinBackend<D, Output = C>,
    {
        let (x, vectors) =
            prepare(self.array(), [("gain", gain.array()), ("bias", bias.array())], convert(&eps))?;
        Tensor::typed(group_norm(x, groups, &vectors, convert(&eps))?.cast(T::DTYPE)?)
    }
}
