//! The activations that a convolution can end with.

use crate::backend::UnaryOp;
use crate::backend::convolution::Finish;
use crate::dtype::Scalar;

/// What [`conv2d_with`](crate::Tensor::conv2d_with) and its kin apply after the bias. Each gives the same values as the
/// method of its name.
///
/// The bias and `Relu` are applied as the results are computed. Any other activation takes one more pass, in place.
///
/// # Examples
///
/// ```
/// use tenshape::{Activation, prelude::*, window};
///
/// let (x, w) = (tensor![[1.0, 5.0, 2.0]], tensor![[[-1.0, 1.0]]]);
/// let y = x.conv1d_with(&w, &tensor![1.0], Activation::LeakyRelu(0.25), window![]);
/// assert_eq!(y, tensor![[5.0, -0.5]]);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Activation {
    /// No activation, so that only the bias is added.
    #[default]
    Identity,
    /// [`relu`](crate::Tensor::relu)
    Relu,
    /// [`relu6`](crate::Tensor::relu6)
    Relu6,
    /// [`leaky_relu`](crate::Tensor::leaky_relu), with its slope below zero.
    LeakyRelu(f64),
    /// [`elu`](crate::Tensor::elu), with its `alpha`.
    Elu(f64),
    /// [`gelu`](crate::Tensor::gelu)
    Gelu,
    /// [`gelu_tanh`](crate::Tensor::gelu_tanh)
    GeluTanh,
    /// [`silu`](crate::Tensor::silu)
    Silu,
    /// [`sigmoid`](crate::Tensor::sigmoid)
    Sigmoid,
    /// [`tanh`](crate::Tensor::tanh)
    Tanh,
}

impl Activation {
    /// What the convolution's kernel applies, and what is left to do after it.
    pub(super) fn steps(self) -> (Finish, Option<UnaryOp>) {
        let after = match self {
            Self::Identity => return (Finish::Identity, None),
            Self::Relu => return (Finish::Relu, None),
            Self::Relu6 => UnaryOp::Relu6,
            Self::LeakyRelu(alpha) => UnaryOp::LeakyRelu { alpha: Scalar::Float(alpha) },
            Self::Elu(alpha) => UnaryOp::Elu { alpha: Scalar::Float(alpha) },
            Self::Gelu => UnaryOp::Gelu,
            Self::GeluTanh => UnaryOp::GeluTanh,
            Self::Silu => UnaryOp::Silu,
            Self::Sigmoid => UnaryOp::Sigmoid,
            Self::Tanh => UnaryOp::Tanh,
        };
        (Finish::Identity, Some(after))
    }
}
