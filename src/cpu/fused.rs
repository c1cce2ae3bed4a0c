//! The kernel of each fused op.

use smallvec::smallvec;

use super::linalg::{det, factor};
use super::nn::softmax::Form;
use super::nn::{activation, cross_entropy, layer_norm, rms_norm, rope, softmax};
use super::reduce::{product, statistics};
use crate::backend::fused::operands;
use crate::backend::{Array, Cpu, FusedOp, Outputs};
use crate::error::Result;

pub(super) fn run(op: FusedOp, inputs: &[&Array<Cpu>]) -> Result<Outputs<Cpu>> {
    let only = match op {
        FusedOp::Softmax => softmax::forward(Form::Plain, operands(inputs)),
        FusedOp::SoftmaxBackward => softmax::backward(Form::Plain, operands(inputs)),
        FusedOp::LogSoftmax => softmax::forward(Form::Log, operands(inputs)),
        FusedOp::LogSoftmaxBackward => softmax::backward(Form::Log, operands(inputs)),
        FusedOp::LayerNorm { eps } => layer_norm::forward(eps, operands(inputs)),
        FusedOp::LayerNormBackward { eps } => return layer_norm::backward(eps, operands(inputs)),
        FusedOp::RmsNorm { eps } => rms_norm::forward(eps, operands(inputs)),
        FusedOp::RmsNormBackward { eps } => return rms_norm::backward(eps, operands(inputs)),
        FusedOp::CrossEntropy(op) => return cross_entropy::run(op, inputs),
        #[cfg(feature = "rand")]
        FusedOp::Dropout(dropout) => super::nn::dropout::apply(dropout, operands(inputs)),
        FusedOp::Rope(rotation) => rope::rotate(rotation, operands(inputs)),
        FusedOp::Attention(op, of) => return super::attention::run(op, of, inputs),
        FusedOp::ActivationBackward(of) => activation::backward(of, operands(inputs)),
        FusedOp::CumprodBackward => product::cumprod_backward(operands(inputs)),
        FusedOp::Statistic(of, axes) => statistics::statistic(of, axes, operands(inputs)),
        FusedOp::Linalg(op) => return factor::run(op, inputs),
        FusedOp::Pool(op) => return super::pooling::run(op, inputs),
        FusedOp::Recurrence(op, cell) => return super::nn::recurrence::run(op, cell, inputs),
        FusedOp::Resample(op) => return super::resample::run(op, inputs),
        FusedOp::ChannelNorm(op) => return super::channel_norm::run(op, inputs),
        #[cfg(feature = "fft")]
        FusedOp::Fourier(op) => return super::fourier::run(op, inputs),
        FusedOp::Convolution(op, of) => super::convolution::run(op, &of, inputs),
        FusedOp::Cofactors => det::cofactors(operands(inputs)),
    };
    Ok(smallvec![only?])
}
