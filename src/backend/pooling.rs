//! Pooling, and its gradients.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PoolOp {}
