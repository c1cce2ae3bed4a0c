//! Normalisation by channel, and its gradients. The statistics are found by the shaders of `layer_norm`.

use smallvec::smallvec;

use super::device::Gpu;
use super::elementwise;
use crate::backend::channel_norm::{ChannelNormOp, along_channels, compose};
use crate::backend::fused::operands;
use crate::backend::{Array, Outputs};
use crate::dtype::DType;
use crate::error::Result;

pub(super) fn run(op: ChannelNormOp, inputs: &[&Array<Gpu>]) -> Option<Result<Outputs<Gpu>>> {
    let binds_all = inputs[0].backend().0.limits.storage_buffers() > inputs.len();
    Some(if op == ChannelNormOp::Affine && binds_all {
        affine(operands(inputs))
    } else {
        compose(op, inputs)
    })
}

fn affine(&[x, mean, scale, bias]: &[&Array<Gpu>; 4]) -> Result<Outputs<Gpu>> {
    let [mean, scale, bias] =
        [mean, scale, bias].map(|vector| along_channels(vector, x)?.broadcast(x.dims()));
    let y = elementwise::map(&[x, &mean?, &scale?, &bias?], DType::F32, &|shader, values| {
        shader.value(format_args!("keep({} - {}) * {} + {}", values[0], values[1], values[2], values[3]))
    })?;
    Ok(smallvec![y])
}
