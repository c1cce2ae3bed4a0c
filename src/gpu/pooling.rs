//! Pooling, and its gradients.

use super::device::Gpu;
use crate::backend::pooling::PoolOp;
use crate::backend::{Array, Outputs};
use crate::error::Result;

pub(super) fn run(op: PoolOp, _: &[&Array<Gpu>]) -> Option<Result<Outputs<Gpu>>> {
    match op {}
}
