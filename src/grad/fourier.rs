//! Fourier transforms.

use super::graph::Rule;
use crate::backend::fourier::FourierOp;
use crate::backend::{Array, Backend};

pub fn rule<B: Backend>(op: FourierOp, _: &[&Array<B>], _: &[Array<B>]) -> Box<dyn Rule<B>> {
    match op {}
}
