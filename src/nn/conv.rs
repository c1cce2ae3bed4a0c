//! The convolutional layers.

use super::sizes::LayerSizes;
use crate::Tensors;
use crate::backend::{Backend, Cpu, JoinBackend};
use crate::dtype::Float;
use crate::error::{Result, fallible};
use crate::ops::Activation;
use crate::shape::window::ConvWindow;
use crate::shape::{Dim, Shape};
use crate::tensor::Tensor;
#[cfg(feature = "rand")]
use {super::init, crate::ops::Generator, crate::shape::IntoShape, crate::tensor::checked_dims};

/// A convolution along one axis, with the sizes `shape![inputs, outputs, size]`. It is otherwise as [`Conv2d`].
///
/// # Examples
///
/// ```
/// use tenshape::{nn::Conv1d, prelude::*, window};
///
/// let layer = Conv1d::<f32, shape![1, 1, 2]> { weight: tensor![[[-1.0, 1.0]]], bias: None };
/// assert_eq!(layer.forward(&tensor![[[1.0, 4.0, 9.0]]], window![]), tensor![[[3.0, 5.0]]]);
/// ```
#[derive(Tensors)]
#[tensors(crate = crate, derive(Clone, Debug))]
#[allow(clippy::type_complexity, reason = "an alias would hide the types from the docs")]
pub struct Conv1d<T: Float, S: LayerSizes<3>, B: Backend = Cpu> {
    /// `[outputs, inputs, size]`
    pub weight: Tensor<T, (S::Second, S::First, S::Third), B>,
    /// `[outputs]`
    pub bias: Option<Tensor<T, (S::Second,), B>>,
}

/// A convolution of images, with the sizes `shape![inputs, outputs, height, width]`.
///
/// The stride, the padding, the dilation and the groups decide the result's type, so `forward` takes them, as a
/// [`window![..]`](crate::window). With groups, `inputs` counts the channels of one group, as the weight does. PyTorch's
/// `Conv2d(32, 64, 3, groups=4)` has the sizes `shape![8, 64, 3, 3]` and the window `window![groups = 4]`.
///
/// # Examples
///
/// ```
/// use tenshape::{nn::Conv2d, prelude::*, window};
///
/// let layer = Conv2d::<f32, shape![3, 8, 3, 3]> { weight: Tensor::ones(shape![8, 3, 3, 3]), bias: None };
/// let x = Tensor::ones(shape![2, 3, 32, 32]);
/// let y: Tensor<f32, shape![2, 8, 16, 16]> = layer.forward(&x, window![stride = 2, pad = 1]);
/// assert_eq!(y.max().item(), 27.0);
/// ```
#[derive(Tensors)]
#[tensors(crate = crate, derive(Clone, Debug))]
#[allow(clippy::type_complexity, reason = "an alias would hide the types from the docs")]
pub struct Conv2d<T: Float, S: LayerSizes<4>, B: Backend = Cpu> {
    /// `[outputs, inputs, height, width]`
    pub weight: Tensor<T, (S::Second, S::First, S::Third, S::Fourth), B>,
    /// `[outputs]`
    pub bias: Option<Tensor<T, (S::Second,), B>>,
}

macro_rules! convolutions {
    ($($Layer:ident, $op:literal, $plain:ident, $biased:ident, $n:tt, [$($Size:ident),+];)+) => {$(
        #[cfg(feature = "rand")]
        impl<T: Float, In: Dim, Out: Dim, $($Size: Dim),+> $Layer<T, (In, Out, $($Size),+)> {
            /// Returns a layer whose weight and bias are uniform within `±1 / sqrt(n)`, where `n` is the number of weights of
            /// one output channel. It needs the feature `rand`.
            ///
            /// # Panics
            ///
            /// If the weight does not fit in memory.
            #[fallible($Layer)]
            pub fn new(
                sizes: impl IntoShape<Output = (In, Out, $($Size),+)>,
                generator: &mut Generator,
            ) -> Result<Self> {
                let mut dims = checked_dims(&sizes)?;
                dims.swap(0, 1);
                let fan = dims[1..].iter().map(|&len| len as f64).product();
                let weight = init::uniform(&dims, fan, generator)?;
                Ok(Self { weight, bias: Some(init::uniform(&dims[..1], fan, generator)?) })
            }
        }

        impl<T: Float, In: Dim, Out: Dim, $($Size: Dim,)+ B: Backend> $Layer<T, (In, Out, $($Size),+), B> {
            /// Returns this layer with no bias: PyTorch's `bias=False`.
            #[must_use]
            pub fn without_bias(self) -> Self {
                Self { bias: None, ..self }
            }

            #[fallible($Layer)]
            #[doc = concat!("Returns the [`", $op, "`](Tensor::", $op, ") of `x` with the weight, plus the bias.")]
            ///
            /// # Panics
            ///
            /// If a rank, a length or a setting known only at run time does not fit.
            pub fn forward<X: Shape, D, O: Shape, C: Backend>(
                &self,
                x: &Tensor<T, X, D>,
                window: impl ConvWindow<$n, X, (Out, In, $($Size),+), O>,
            ) -> Result<Tensor<T, O, C>>
            where
                D: Backend + JoinBackend<B, Output = C>,
            {
                match &self.bias {
                    Some(bias) => x.$biased(&self.weight, bias, Activation::Identity, window),
                    None => x.$plain(&self.weight, window),
                }
            }
        }
    )+};
}

convolutions! {
    Conv1d, "conv1d", try_conv1d, try_conv1d_with, 1, [Size];
    Conv2d, "conv2d", try_conv2d, try_conv2d_with, 2, [Height, Width];
}
