//! The fully connected layer.

use super::sizes::{LayerSizes, check_field};
use crate::Tensors;
use crate::backend::{Array, Backend, Cpu, JoinBackend};
use crate::dtype::{BinaryOp, Float};
use crate::error::{Result, fallible};
use crate::ops::{Stored, linear};
use crate::shape::{Dim, LinearShape, Shape};
use crate::tensor::Tensor;
#[cfg(feature = "rand")]
use {super::init, crate::ops::Generator, crate::shape::IntoShape, crate::tensor::checked_dims};

/// A fully connected layer, with the sizes `shape![inputs, outputs]`.
///
/// # Examples
///
/// ```
/// use tenshape::{nn::Linear, prelude::*};
///
/// let layer = Linear::<f32, shape![2, 1]> { weight: tensor![[1.0, 10.0]], bias: Some(tensor![0.5]) };
/// assert_eq!(layer.forward(&tensor![[1.0, 2.0], [3.0, 4.0]]), tensor![[21.5], [43.5]]);
/// ```
#[derive(Tensors)]
#[tensors(crate = crate, derive(Clone, Debug))]
#[doc(alias = "Dense")]
pub struct Linear<T: Float, S: LayerSizes<2>, B: Backend = Cpu> {
    /// `[outputs, inputs]`
    pub weight: Tensor<T, (S::Second, S::First), B>,
    /// `[outputs]`
    pub bias: Option<Tensor<T, (S::Second,), B>>,
}

/// `x` times the transpose of `weight`, plus `bias`.
pub(super) fn affine<D: Backend + JoinBackend<B, Output = C>, B: Backend, C: Backend>(
    x: Array<D>,
    weight: Array<B>,
    bias: Option<Array<B>>,
) -> Result<Array<C>> {
    let outputs = weight.dims()[0];
    let y = linear(x, Stored::Tensor(weight))?;
    let Some(bias) = bias else { return Ok(y) };
    check_field("bias", bias.dims(), &[outputs])?;
    let bias = C::receive(y.backend(), &bias)?;
    y.binary(BinaryOp::Add, bias)
}

#[cfg(feature = "rand")]
impl<T: Float, In: Dim, Out: Dim> Linear<T, (In, Out)> {
    /// Returns a layer whose weight and bias are uniform within `±1 / sqrt(inputs)`. It needs the feature `rand`.
    ///
    /// # Panics
    ///
    /// If the weight does not fit in memory.
    #[fallible(Linear)]
    pub fn new(sizes: impl IntoShape<Output = (In, Out)>, generator: &mut Generator) -> Result<Self> {
        let sizes = checked_dims(&sizes)?;
        let (inputs, outputs) = (sizes[0], sizes[1]);
        let weight = init::uniform(&[outputs, inputs], inputs as f64, generator)?;
        Ok(Self { weight, bias: Some(init::uniform(&[outputs], inputs as f64, generator)?) })
    }
}

impl<T: Float, In: Dim, Out: Dim, B: Backend> Linear<T, (In, Out), B> {
    /// Returns this layer with no bias: PyTorch's `bias=False`.
    #[must_use]
    pub fn without_bias(self) -> Self {
        Self { bias: None, ..self }
    }

    /// Returns `x.linear(&weight) + bias`. The last axis, `In`, becomes `Out`.
    ///
    /// # Panics
    ///
    /// If lengths known only at run time do not fit.
    #[fallible(Linear)]
    pub fn forward<X, D, O: Shape, C: Backend>(&self, x: &Tensor<T, X, D>) -> Result<Tensor<T, O, C>>
    where
        X: Shape + LinearShape<(Out, In), Output = O>,
        D: Backend + JoinBackend<B, Output = C>,
    {
        Tensor::typed(affine(x.array(), self.weight.array(), self.bias.as_ref().map(Tensor::array))?)
    }
}
