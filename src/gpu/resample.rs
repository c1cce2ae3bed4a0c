//! Resizing and sampling, and their gradients.

use super::device::Gpu;
use crate::backend::resample::ResampleOp;
use crate::backend::{Array, Outputs};
use crate::error::Result;

pub(super) fn run(op: ResampleOp, _: &[&Array<Gpu>]) -> Option<Result<Outputs<Gpu>>> {
    match op {}
}
