//! Normalisation by channel, and its gradients.

use super::graph::Rule;
use crate::backend::channel_norm::ChannelNormOp;
use crate::backend::{Array, Backend};

pub fn rule<B: Backend>(op: ChannelNormOp, _: &[&Array<B>], _: &[Array<B>]) -> Box<dyn Rule<B>> {
    match op {}
}
