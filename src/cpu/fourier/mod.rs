//! Fourier transforms.

use crate::backend::fourier::FourierOp;
use crate::backend::{Array, Cpu, Outputs};
use crate::error::Result;

pub(super) fn run(op: FourierOp, _: &[&Array<Cpu>]) -> Result<Outputs<Cpu>> {
    match op {}
}
