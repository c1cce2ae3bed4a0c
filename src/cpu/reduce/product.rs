//! The gradient of running products, in [`Wide`] numbers, so that only a result can overflow or underflow.

use crate::backend::{Array, Cpu};
use crate::cpu::machine::threads::Cost;
use crate::cpu::traversal::pairs::map_row_pairs;
use crate::dtype::with_dtype;
use crate::error::Result;
use crate::math::{Lane, Wide};

/// Element `k` gets the product before it, times `s[k] = g[k] + x[k + 1] * s[k + 1]`. Nothing is divided, so zeros
/// need no care.
pub(crate) fn cumprod_backward(inputs: &[&Array<Cpu>; 2]) -> Result<Array<Cpu>> {
    with_dtype!(inputs[0].dtype, T in [F32 F64] => map_row_pairs::<T>(inputs, Cost::HEAVY, &|rows, writer| {
        let (wide, mut sums) = (|x: &T| Wide::new(x.widen()), Vec::new());
        for (g, x) in rows {
            let mut carried = Wide::new(0.0);
            sums.clear();
            sums.extend(g.iter().zip(x).rev().map(|(g, x)| {
                let sum = wide(g) + carried;
                carried = wide(x).times(sum);
                sum
            }));
            let mut before = Wide::new(1.0);
            writer.extend(sums.iter().rev().zip(x).map(|(&sum, x)| {
                let slope = before.times(sum);
                before = before.times(wide(x));
                T::narrow(slope.value())
            }));
        }
    }))
}
