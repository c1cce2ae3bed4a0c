//! The shaders of each fused op that has any.

use smallvec::smallvec;

use super::device::Gpu;
use super::shader::Helper;
use super::{elementwise, layer_norm, rms_norm, rope, softmax};
use crate::backend::cross_entropy::{CrossEntropyOp, Operands, compose_backward, compose_forward};
use crate::backend::fused::operands;
use crate::backend::{Activation, Array, FusedOp, Outputs, statistics};
use crate::dtype::DType;
use crate::error::Result;

/// Gives `None` for what the CPU's kernel must do, on host copies.
pub(super) fn run(op: FusedOp, inputs: &[&Array<Gpu>]) -> Option<Result<Outputs<Gpu>>> {
    // Each of these families says for itself which dtypes it has shaders for.
    let chooses = matches!(
        op,
        FusedOp::Convolution(..)
            | FusedOp::Pool(_)
            | FusedOp::Resample(_)
            | FusedOp::Attention(..)
            | FusedOp::CrossEntropy(_)
    );
    if inputs.iter().any(|x| (!chooses && x.dtype.widened() != DType::F32) || x.len() == 0) {
        return None;
    }
    let only = match op {
        FusedOp::Softmax => softmax::forward(operands(inputs)),
        FusedOp::SoftmaxBackward => softmax::backward(operands(inputs)),
        FusedOp::LogSoftmax => softmax::log_forward(operands(inputs)),
        FusedOp::LogSoftmaxBackward => softmax::log_backward(operands(inputs)),
        FusedOp::LayerNorm { eps } => layer_norm::forward(eps, operands(inputs)),
        FusedOp::LayerNormBackward { eps } => return Some(layer_norm::backward(eps, operands(inputs))),
        FusedOp::RmsNorm { eps } => rms_norm::forward(eps, operands(inputs)),
        FusedOp::RmsNormBackward { eps } => return Some(rms_norm::backward(eps, operands(inputs))),
        FusedOp::CrossEntropy(CrossEntropyOp::Forward) => {
            return Some(compose_forward(&Operands::new(inputs)));
        }
        FusedOp::CrossEntropy(CrossEntropyOp::Backward) => {
            return Some(compose_backward(inputs[0], inputs[1], &Operands::new(&inputs[2..])));
        }
        #[cfg(feature = "rand")]
        FusedOp::Dropout(dropout) => super::dropout::apply(dropout, operands(inputs)),
        FusedOp::Rope(rotation) => rope::rotate(rotation, operands(inputs)),
        FusedOp::Attention(op, of) => return super::attention::run(op, of, inputs),
        FusedOp::ActivationBackward(of) => activation_backward(of, operands(inputs)),
        FusedOp::Statistic(of, axes) => statistics::compose(of, axes, inputs[0]),
        FusedOp::Pool(op) => return super::pooling::run(op, inputs),
        FusedOp::Resample(op) => return super::resample::run(op, inputs),
        FusedOp::ChannelNorm(op) => return super::channel_norm::run(op, inputs),
        FusedOp::Convolution(op, of) => return super::convolution::run(op, &of, inputs),
        #[cfg(feature = "fft")]
        FusedOp::Fourier(_) => return None,
        FusedOp::CumprodBackward | FusedOp::Recurrence(..) | FusedOp::Linalg(_) | FusedOp::Cofactors => {
            return None;
        }
    };
    Some(only.map(|y| smallvec![y]))
}

fn activation_backward(activation: Activation, inputs: &[&Array<Gpu>; 2]) -> Result<Array<Gpu>> {
    elementwise::map(inputs, DType::F32, &|shader, values| {
        shader.uses(Helper::Slope(activation));
        shader.value(format_args!("times({}, slope_{activation:?}({}))", values[0], values[1]))
    })
}
