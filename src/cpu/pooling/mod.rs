//! Pooling, and its gradients.

use crate::backend::pooling::PoolOp;
use crate::backend::{Array, Cpu, Outputs};
use crate::error::Result;

pub(super) fn run(op: PoolOp, _: &[&Array<Cpu>]) -> Result<Outputs<Cpu>> {
    match op {}
}
