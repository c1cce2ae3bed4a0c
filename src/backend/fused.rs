//! The ops that have a kernel of their own, because composing them would take many passes or lose accuracy.

use smallvec::SmallVec;

use super::attention::{Attention, AttentionOp};
use super::channel_norm::ChannelNormOp;
use super::convolution::{Convolution, ConvolutionOp};
use super::cross_entropy::CrossEntropyOp;
#[cfg(feature = "rand")]
use super::dropout::Dropout;
#[cfg(feature = "fft")]
use super::fourier::FourierOp;
use super::pooling::PoolOp;
use super::recurrence::{Cell, RecurrenceOp};
use super::resample::ResampleOp;
use super::rope::Rotation;
use super::{Array, LinalgOp};
use crate::dtype::DType;
use crate::math::{self, Vector};
use crate::storage::AxisSet;

/// The results of a primitive that may have several.
pub type Outputs<B> = SmallVec<[Array<B>; 1]>;

/// Describes each op: its operands and results, in order.
///
/// Unless a variant says otherwise, the op works on each row, which is a lane along the last axis. Its operands
/// are not empty and have one shape, any strides, and one dtype, `f32` or `f64`. Its results are contiguous, or lie
/// as an operand does. A
/// backward op takes the gradient of the forward op's result as `g`, and gives zeros wherever that is all zeros.
/// On the CPU, the `x` of a forward op on rows may have any real dtype: half precision is kept, and integers give `f32`.
///
/// `cpu::fused::run`, `gpu::fused::run` and `grad::fused::rule` each match on every variant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FusedOp {
    /// `[x]` gives `[y]`.
    Softmax,
    /// `[g, y]` gives the gradient by `x`.
    SoftmaxBackward,
    /// `[x]` gives `[y]`.
    LogSoftmax,
    /// `[g, y]` gives the gradient by `x`.
    LogSoftmaxBackward,
    /// `[x, gain, bias]` gives `[y]`. The gain and the bias have the shape of one row.
    LayerNorm { eps: f64 },
    /// `[g, x, gain]` gives the gradients by `x`, by the gain and by the bias.
    LayerNormBackward { eps: f64 },
    /// `[x, gain]` gives `[y]`. The gain has the shape of one row.
    RmsNorm { eps: f64 },
    /// `[g, x, gain]` gives the gradients by `x` and by the gain.
    RmsNormBackward { eps: f64 },
    /// Cross-entropy, and its gradient: see [`CrossEntropyOp`].
    CrossEntropy(CrossEntropyOp),
    /// Zeroing elements at random: see [`Dropout`].
    #[cfg(feature = "rand")]
    Dropout(Dropout),
    /// A rotary position embedding: see [`Rotation`].
    Rope(Rotation),
    /// Attention, and its gradients: see [`AttentionOp`].
    Attention(AttentionOp, Attention),
    /// `[g, x]` gives the gradient by `x`, element by element. They may be empty, or have rank 0.
    ActivationBackward(Activation),
    /// `[g, x]` gives the gradient of `cumprod` by `x`. No partial product overflows or underflows.
    CumprodBackward,
    /// A factorisation or a linear system, whose operands and results [`LinalgOp`] describes.
    Linalg(LinalgOp),
    /// A convolution or one of its gradients: see [`ConvolutionOp`].
    Convolution(ConvolutionOp, Convolution),
    /// Pooling, and its gradients: see [`PoolOp`].
    Pool(PoolOp),
    /// An LSTM or a GRU, and its gradients: see [`RecurrenceOp`].
    Recurrence(RecurrenceOp, Cell),
    /// Resizing and sampling, and their gradients: see [`ResampleOp`].
    Resample(ResampleOp),
    /// Normalisation by channel, and its gradients: see [`ChannelNormOp`].
    ChannelNorm(ChannelNormOp),
    /// Fourier transforms: see [`FourierOp`].
    #[cfg(feature = "fft")]
    Fourier(FourierOp),
    /// `[a]` gives the cofactors of each matrix, which are the gradient of its determinant at any rank.
    Cofactors,
    /// `[x]`, of any real dtype, gives a statistic over the axes, which are left at length 1, in the dtype
    /// [`Statistic::output`]. A mean's operand may be complex. Nothing overflows or underflows on the way.
    Statistic(Statistic, AxisSet),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Statistic {
    Mean,
    Var { ddof: usize },
    Std { ddof: usize },
    Norm,
    LogSumExp,
}

impl Statistic {
    pub(crate) const fn output(input: DType) -> DType {
        if matches!(input, DType::F64 | DType::C64 | DType::C128) { input } else { DType::F32 }
    }
}

/// The unary kernels whose slope is a kernel too. It is found from the operand, since the result saturates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Activation {
    /// Its result serves as well as its operand.
    Relu,
    Sigmoid,
    Tanh,
    Gelu,
}

impl Activation {
    #[inline(always)]
    pub(crate) fn slope<V: Vector>(self, x: V) -> V {
        match self {
            Self::Relu => x.constant(1.0).only(!x.le(x.constant(0.0))),
            Self::Sigmoid => math::sigmoid_slope(x),
            Self::Tanh => math::tanh_slope(x),
            Self::Gelu => math::gelu_slope(x),
        }
    }
}

/// The operands of an op that takes `N`.
pub fn operands<T, const N: usize>(inputs: &[T]) -> &[T; N] {
    inputs.as_array().expect("an op is given the operands that it describes")
}
