//! `a[region] = a[region] op b`, where `b` is an array or a fused expression.

use super::arithmetic::{self, Right};
use super::binary::{check_right, cost};
use super::fused::{self, Compiled, MAX_INPUTS};
use crate::backend::{Array, Cpu, Primitives};
use crate::cpu::machine::threads::Cost;
use crate::cpu::traversal::driver;
use crate::cpu::traversal::kernel::{BLOCK, Kernel};
use crate::cpu::traversal::region::Walk;
use crate::dtype::BinaryOp;
use crate::error::Result;
use crate::storage::nest::MAX_OPERANDS;
use crate::storage::{Layout, Output, Scratch, Slice, Span, View};

/// Appends `old op b`, where `old` is among the output's old values unless it is given.
fn combine(op: BinaryOp, right: Right, old: Option<Slice<'_>>, b: Slice<'_>, output: &mut Output<'_>) {
    match old {
        Some(old) => arithmetic::binary(op, right, &[old, b], output),
        None => arithmetic::update(op, right, 0, &[b], output),
    }
}

/// Runs a kernel that takes the old values from its output, or else as one more input.
fn run<const N: usize>(
    target: &mut Array<Cpu>,
    region: &Layout,
    (buffers, layouts): (&[Slice<'_>], &[Layout]),
    cost: Cost,
    kernel: &Kernel<'_>,
) -> Result<()> {
    if region.len() == 0 {
        return Ok(());
    }
    let walk = Walk::<N>::new(region, buffers, layouts, cost);
    if !driver::is_reusable(target) {
        if walk.can_rewrite(target) {
            return walk.rewritten(target, kernel).map(|written| *target = written);
        }
        *target = Cpu::copy(target)?;
    }
    walk.update(target, kernel)
}

fn layout_of(region: &[Span], target: &Array<Cpu>) -> Layout {
    Layout::row_major(target.dims(), 0).view(View::Slice(region))
}

/// `b` has the region's shape, and is converted to the dtype of `target` as it is read.
pub(crate) fn by_array(op: BinaryOp, target: &mut Array<Cpu>, region: &[Span], b: &Array<Cpu>) -> Result<()> {
    let (right, cost) = (check_right(op, b, target.dtype)?, cost(op, b, target.dtype));
    let (region, operand) =
        (layout_of(region, target), (&[b.buffer.values()][..], std::slice::from_ref(&b.layout)));
    run::<MAX_OPERANDS>(target, &region, operand, cost, &|inputs, output| {
        combine(op, right, inputs.get(1).copied(), inputs[0], output);
    })
}

/// The expression has the dtype of `target`, and fewer than [`MAX_INPUTS`] inputs. They broadcast to `dims`, which is the
/// region's shape but for axes of length 1.
pub(crate) fn by_expression(
    op: BinaryOp,
    target: &mut Array<Cpu>,
    (region, dims): (&[Span], &[usize]),
    expression: Compiled<'_>,
    buffers: &[Slice<'_>],
    layouts: &mut [Layout],
) -> Result<()> {
    let (region, dtype, count) =
        (layout_of(region, target).view(View::Reshape(dims)), target.dtype, buffers.len());
    fused::with_kernel(expression, buffers, layouts, dtype, dims, |values, layouts, cost| {
        let on_block = |inputs: &[Slice<'_>], output: &mut Output<'_>| {
            let mut scratch = Scratch::new(dtype);
            let b = scratch.refill(inputs[0].len(), |block| values(&inputs[..count], block));
            combine(op, Right::Any, inputs.get(count).copied(), b, output);
        };
        let kernel: &Kernel<'_> = &|inputs, output| {
            let len = inputs[0].len();
            if len <= BLOCK {
                return on_block(inputs, output);
            }
            let parts = &mut [inputs[0]; MAX_INPUTS][..inputs.len()];
            for first in (0..len).step_by(BLOCK) {
                let len = BLOCK.min(len - first);
                parts.iter_mut().zip(inputs).for_each(|(part, input)| *part = input.part(first, len));
                on_block(parts, output);
            }
        };
        let run = match count {
            ..MAX_OPERANDS => run::<MAX_OPERANDS>,
            MAX_OPERANDS..8 => run::<8>,
            _ => run::<MAX_INPUTS>,
        };
        run(target, &region, (buffers, layouts), Cost(cost.0 + 1), kernel)
    })
}
