//! Transposing a square of floats that lies in registers.

use crate::math::Register;

/// The most lanes in a register.
const LANES: usize = 16;

/// Transposes the first `V::LEN` registers, by a perfect shuffle for each bit of a lane's number.
#[inline(always)]
pub(crate) fn transposed<V: Register>(square: [V; LANES]) -> [V; LANES] {
    shuffled(shuffled(shuffled(shuffled(square, 2), 4), 8), 16)
}

#[inline(always)]
fn shuffled<V: Register>(before: [V; LANES], least_lanes: usize) -> [V; LANES] {
    let mut after = before;
    if V::LEN >= least_lanes {
        for k in 0..V::LEN / 2 {
            (after[2 * k], after[2 * k + 1]) = before[k].interleave(before[k + V::LEN / 2]);
        }
    }
    after
}
