//! Normalisation by channel, and its gradients.

use super::device::Gpu;
use crate::backend::channel_norm::ChannelNormOp;
use crate::backend::{Array, Outputs};
use crate::error::Result;

pub(super) fn run(op: ChannelNormOp, _: &[&Array<Gpu>]) -> Option<Result<Outputs<Gpu>>> {
    match op {}
}
