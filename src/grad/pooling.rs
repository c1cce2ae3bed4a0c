//! Pooling, and its gradients.

use super::graph::Rule;
use crate::backend::pooling::PoolOp;
use crate::backend::{Array, Backend};

pub fn rule<B: Backend>(op: PoolOp, _: &[&Array<B>], _: &[Array<B>]) -> Box<dyn Rule<B>> {
    match op {}
}
