//! The runs of equal elements in a sorted vector.

use crate::backend::{Array, Cpu};
use crate::cpu::elementwise::arithmetic::compare;
use crate::cpu::traversal::strided::append_runs;
use crate::dtype::{Comparison, DType};
use crate::error::Result;
use crate::storage::{Output, Slice, infallible};

/// So many neighbours are compared at a time.
const BLOCK: usize = 1024;

/// The position at which each run starts, and last the number of values. All NaNs are one run.
pub(crate) fn bounds(sorted: Array<Cpu>) -> Result<Array<Cpu>> {
    let sorted = sorted.contiguous()?;
    let values = sorted.buffer.values().part(sorted.layout.offset, sorted.len());
    let fill = infallible(|output| {
        let mut writer = output.writer::<i64>();
        for_each_starts(values, &mut |starts| writer.map(starts, |&start| start as i64));
        writer.push(values.len() as i64);
    });
    Array::build(DType::I64, &[count(values) + 1], fill)
}

/// The first value of each run.
pub(crate) fn firsts(sorted: Array<Cpu>) -> Result<Array<Cpu>> {
    let sorted = sorted.contiguous()?;
    let values = sorted.buffer.values().part(sorted.layout.offset, sorted.len());
    let fill =
        infallible(|output| for_each_starts(values, &mut |starts| append_runs(values, starts, 1, output)));
    Array::build(sorted.dtype, &[count(values)], fill)
}

/// The number of the run that each element went to, given the `order` that sorted them and the runs' [`bounds`].
pub(crate) fn numbers(order: Array<Cpu>, bounds: Array<Cpu>) -> Result<Array<Cpu>> {
    let (order, bounds) = (order.contiguous()?, bounds.contiguous()?);
    let [order, bounds] = [&order, &bounds].map(|x| x.as_slice::<i64>().unwrap_or_default());
    let fill = infallible(|output| {
        let (mut writer, mut run) = (output.writer::<i64>(), 0);
        let numbers = writer.slots(order.len());
        for (rank, &place) in (0..).zip(order) {
            run += usize::from(rank == bounds[run + 1]);
            numbers[place as usize] = run as i64;
        }
    });
    Array::build(DType::I64, &[order.len()], fill)
}

fn count(values: Slice<'_>) -> usize {
    let mut runs = usize::from(values.len() != 0);
    for_each_block(values, &mut |_, steps| {
        runs += steps.iter().map(|&step| u16::from(step)).sum::<u16>() as usize
    });
    runs
}

/// Shows `visit` the positions at which runs start, some at a time.
fn for_each_starts(values: Slice<'_>, visit: &mut dyn FnMut(&[usize])) {
    let mut starts = [0; BLOCK];
    if values.len() != 0 {
        visit(&[0]);
    }
    for_each_block(values, &mut |first, steps| {
        // Each position is written to the next free slot, which only a step then keeps.
        let mut count = 0;
        for (position, &step) in (first..).zip(steps) {
            starts[count % BLOCK] = position;
            count += usize::from(step);
        }
        visit(&starts[..count]);
    });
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
