//! Resizing and sampling, and their gradients.

use crate::backend::resample::ResampleOp;
use crate::backend::{Array, Cpu, Outputs};
use crate::error::Result;

pub(super) fn run(op: ResampleOp, _: &[&Array<Cpu>]) -> Result<Outputs<Cpu>> {
    match op {}
}
