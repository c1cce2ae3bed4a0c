//! Resizing and sampling, and their gradients.

use super::graph::Rule;
use crate::backend::resample::ResampleOp;
use crate::backend::{Array, Backend};

pub fn rule<B: Backend>(op: ResampleOp, _: &[&Array<B>], _: &[Array<B>]) -> Box<dyn Rule<B>> {
    match op {}
}
