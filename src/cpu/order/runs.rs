//! The runs of equal elements in a sorted vector.

use crate::backend::{Array, Cpu};
use crate::cpu::elementwise::arithmetic::compare;
use crate::dtype::{Comparison, DType};
use crate::error::Result;
use crate::storage::{Output, Slice, infallible};

/// So many neighbours are compared at a time.
const BLOCK: usize = 1024;

/// The position at which each run starts, and last the number of values. All NaNs are one run.
pub(crate) fn bounds(sorted: Array<Cpu>) -> Result<Array<Cpu>> {
    let sorted = sorted.contiguous()?;
    let values = sorted.buffer.values().part(sorted.layout.offset, sorted.len());
    let mut runs = usize::from(values.len() != 0);
    for_each_block(values, &mut |_, steps| {
        runs += steps.iter().map(|&step| u16::from(step)).sum::<u16>() as usize
    });
    let fill = infallible(|output| {
        let (mut writer, mut starts) = (output.writer::<i64>(), [0; BLOCK]);
        writer.extend((values.len() != 0).then_some(0).into_iter());
        for_each_block(values, &mut |first, steps| {
            // Each position is written to the next free slot, which only a step then keeps.
            let mut count = 0;
            for (position, &step) in (first as i64..).zip(steps) {
                starts[count % BLOCK] = position;
                count += usize::from(step);
            }
            writer.extend_from_slice(&starts[..count]);
        });
        writer.push(values.len() as i64);
    });
    Array::build(DType::I64, &[runs + 1], fill)
}

/// Shows `visit` a first position, and whether each element from there on starts a run.
fn for_each_block(values: Slice<'_>, visit: &mut dyn FnMut(usize, &[bool])) {
    let [steps, numbers] = &mut [[true; BLOCK]; 2];
    for first in (1..values.len()).step_by(BLOCK) {
        let len = BLOCK.min(values.len() - first);
        let (before, own, dtype) = (values.part(first - 1, len), values.part(first, len), values.dtype());
        Output::overwrite(&mut steps[..len], |steps| {
            compare(Comparison::NotEqual, dtype, &[before, own], steps)
        });
        if dtype.is_float() {
            Output::overwrite(&mut numbers[..len], |numbers| {
                compare(Comparison::Equal, dtype, &[before; 2], numbers)
            });
            (0..BLOCK).for_each(|k| steps[k] &= numbers[k]);
        }
        visit(first, &steps[..len]);
    }
}
