//! Convolution and its gradients.

use super::device::Gpu;
use crate::backend::convolution::{Convolution, ConvolutionOp};
use crate::backend::{Array, Outputs};
use crate::error::Result;

pub(super) fn run(_: ConvolutionOp, _: &Convolution, _: &[&Array<Gpu>]) -> Option<Result<Outputs<Gpu>>> {
    None
}
