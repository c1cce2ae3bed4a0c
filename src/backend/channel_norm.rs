//! Normalisation by channel, and its gradients.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ChannelNormOp {}
