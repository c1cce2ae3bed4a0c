//! Normalisation by channel, and its gradients.

use crate::backend::channel_norm::ChannelNormOp;
use crate::backend::{Array, Cpu, Outputs};
use crate::error::Result;

pub(super) fn run(op: ChannelNormOp, _: &[&Array<Cpu>]) -> Result<Outputs<Cpu>> {
    match op {}
}
