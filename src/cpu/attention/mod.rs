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

/// With more rows in a group than this, keys and values of another dtype are converted once, and not for each band of rows.
const MANY_ROWS: usize = 4 * tile::ROWS;

pub(super) fn run(op: AttentionOp, of: Attention, inputs: &[&Array<Cpu>]) -> Result<Outputs<Cpu>> {
    let is_forward = matches!(op, AttentionOp::Forward | AttentionOp::ForwardWithTotals);
    let mut operands = Operands::new(if is_forward { inputs } else { &inputs[2..] });
    let (sizes, dtype, converted) = (operands.sizes(), operands.q.dtype, &mut None);
    if sizes.queries * sizes.group_len() > MANY_ROWS && [operands.k.dtype, operands.v.dtype] != [dtype; 2] {
        let convert = |x: &Array<Cpu>| x.distinct().cast(dtype)?.broadcast(x.dims());
        let [k, v] = converted.insert([convert(operands.k)?, convert(operands.v)?]);
        (operands.k, operands.v) = (k, v);
    }
    let problem = Problem::new(of, operands)?;
    with_dtype!(dtype, T in [F32 F64] => match op {
        AttentionOp::Forward if problem.rows() <= decode::MOST_ROWS => decode::run::<T>(&problem),
        _ if is_forward => forward::run::<T>(op, &problem),
        _ => backward::run::<T>(op, &problem, [inputs[0], inputs[1]]),
    })
}
