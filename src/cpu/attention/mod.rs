//! Attention, which never holds more than a tile of scores.
//!
//! The unit of work is a *group*: the heads that share keys and values. Their queries are numbered as *rows*, by position
//! and then by head, so one pass over the keys serves them all. A tile of scores has a line for each key and a column
//! for each row. Both products then read keys and values where they lie, and the softmax crosses no register's lanes.

// Each module imports only from those above it.
mod group;

mod mask;
mod softmax;

mod tile;

mod backward;
mod decode;
mod forward;

use self::group::Problem;
use crate::backend::attention::{Attention, AttentionOp, Operands};
use crate::backend::{Array, Cpu, Outputs};
use crate::dtype::with_dtype;
use crate::error::Result;

pub(super) fn run(op: AttentionOp, of: Attention, inputs: &[&Array<Cpu>]) -> Result<Outputs<Cpu>> {
    let is_forward = matches!(op, AttentionOp::Forward | AttentionOp::ForwardWithTotals);
    let problem = Problem::new(of, Operands::new(if is_forward { inputs } else { &inputs[2..] }))?;
    with_dtype!(problem.operands.q.dtype, T in [F32 F64] => match op {
        AttentionOp::Forward if problem.rows() <= decode::MOST_ROWS => decode::run::<T>(&problem),
        _ if is_forward => forward::run::<T>(op, &problem),
        _ => backward::run::<T>(op, &problem, [inputs[0], inputs[1]]),
    })
}
