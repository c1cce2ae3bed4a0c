//! What the kernels that map each row to a row share.

use crate::backend::{Array, Cpu};
use crate::cpu::machine::threads::Cost;
use crate::cpu::traversal::reader::Lanes;

pub(super) fn lanes(x: &Array<Cpu>, axis: usize, cost: Cost) -> Lanes {
    Lanes { operand: x.dtype, result: x.dtype, result_len: x.dims()[axis], cost }
}
