//! Reductions over any set of axes.
//!
//! A reduction is a tree whose shape depends only on the operand's layout: leaves of a fixed size, then their
//! partial results in the same way. That makes float sums pairwise along every axis, and lets threads share
//! the leaves without changing a bit.

mod columns;
pub(crate) mod count;
pub(super) mod horizontal;
mod kernels;
mod layout;
mod leaders;
pub(crate) mod nan_extremes;
mod position;
pub(super) mod product;
mod rows;
pub(crate) mod scan;
pub(super) mod statistics;

use self::kernels::Fold;
use self::layout::{followed_by, gap, in_memory_order, runs_adjoin};
use crate::backend::{Array, Cpu, ReduceOp};
use crate::cpu::traversal::reader::{Block, Reader};
use crate::dtype::{BinaryOp, DType, Scalar};
use crate::error::Result;
use crate::storage::nest::{Axes, Axis, Nest};
use crate::storage::{AxisSet, Output, Slice};

/// With fewer elements than this behind a row of results, gathering each result's own elements is faster.
const SMALL_SLAB: usize = 128;

/// A result with no more elements than this cannot fill the vector loop alone.
const SHORT: usize = 16;

fn fold_of(op: ReduceOp, dtype: DType) -> Fold {
    match op {
        ReduceOp::Sum => Fold::new(BinaryOp::Add, dtype.accumulator()),
        ReduceOp::Prod => Fold::new(BinaryOp::Mul, dtype.accumulator()),
        ReduceOp::Max | ReduceOp::ArgMax | ReduceOp::Any => Fold::new(BinaryOp::Maximum, dtype.working()),
        ReduceOp::Min | ReduceOp::ArgMin | ReduceOp::All => Fold::new(BinaryOp::Minimum, dtype.working()),
    }
}

/// Appends the one result of a few elements, which are not of half precision. `op` is no product and gives no position.
#[inline(never)]
pub(crate) fn reduce_small(op: ReduceOp, elements: Slice<'_>, output: &mut Output<'_>) {
    const { assert!(super::elementwise::small::MOST <= horizontal::LEAF) };
    (fold_of(op, elements.dtype()).rows_of(elements.dtype()).1)(elements, elements.len(), output);
}

pub(super) fn reduce(op: ReduceOp, x: &Array<Cpu>, axes: AxisSet) -> Result<Array<Cpu>> {
    let (dtype, dims) = (op.output(x.dtype), axes.collapse(x.dims()));
    if dims.contains(&0) {
        return Array::build(dtype, &dims, |_| Ok(()));
    }
    if x.len() == 0 {
        let identity = Scalar::Signed(matches!(op, ReduceOp::Prod | ReduceOp::All).into());
        return Array::from_scalar(identity, dtype).broadcast(&dims)?.contiguous();
    }
    // Along a broadcast axis all elements are the same, so one is enough.
    let repeats = |&axis: &usize| x.layout.strides[axis] == 0 && x.dims()[axis] > 1;
    if let Some(axis) = axes.iter().find(repeats).filter(|_| op != ReduceOp::Prod && !dtype.is_complex()) {
        let once = reduce(op, &x.clone().narrow(axis, 0, 1), axes)?;
        let times = Scalar::Unsigned(x.dims()[axis] as u64);
        return if op == ReduceOp::Sum { once.binary_scalar(BinaryOp::Mul, times) } else { Ok(once) };
    }
    let fold = fold_of(op, x.dtype);
    in_memory_order(x, axes, &|x, axes, kept, reduced| {
        let dims = axes.collapse(x.dims());
        if matches!(op, ReduceOp::ArgMax | ReduceOp::ArgMin) {
            if let [axis] = reduced.axes[..]
                && leaders::takes(&fold, &kept, axis)
            {
                return Array::build(dtype, &dims, |output| leaders::find(&fold, &kept, axis, output));
            }
            let lanes = followed_by(kept, &reduced.axes);
            return Array::build(dtype, &dims, |output| position::find(&fold, &lanes, reduced.len(), output));
        }
        Array::build(fold.dtype, &dims, |output| fold_axes(&fold, kept, reduced, output))?.cast(dtype)
    })
}

/// Runs the vector loop along whichever axis is densest: across results, or within each.
fn fold_axes(fold: &Fold, kept: Reader<'_>, reduced: &Nest, output: &mut Output<'_>) -> Result<()> {
    match (kept.nest.axes.last(), reduced.axes.last()) {
        (_, None) => {
            kept.append(0..kept.nest.len(), output);
            Ok(())
        }
        (Some(row), Some(inner))
            if gap(row.strides[0]) < gap(inner.strides[0]) && row.len * reduced.len() >= SMALL_SLAB =>
        {
            columns::fold(fold, &kept, &reduced.axes, output)
        }
        (Some(&row), Some(&run)) if runs_adjoin(&reduced.axes, row) => {
            fold_runs(fold, kept, reduced, run, output)
        }
        (Some(row), _) if reduced.len() <= SHORT && row.len >= SMALL_SLAB / 2 => {
            columns::fold(fold, &kept, &reduced.axes, output)
        }
        _ => rows::fold(fold, &followed_by(kept, &reduced.axes), reduced.len(), output),
    }
}

/// Folds each `run`, the last of the reduced axes, and then their results.
fn fold_runs(
    fold: &Fold,
    kept: Reader<'_>,
    reduced: &Nest,
    run: Axis,
    output: &mut Output<'_>,
) -> Result<()> {
    let (width, height) = (kept.nest.len(), reduced.len() / run.len);
    let outer =
        Nest { axes: Axes::from_slice(&reduced.axes[..reduced.axes.len() - 1]), origin: kept.nest.origin };
    let runs = followed_by(followed_by(Reader { values: kept.values, nest: outer }, &kept.nest.axes), &[run]);
    let partials =
        Block::new(fold.dtype, height * width, &mut |partials| rows::fold(fold, &runs, run.len, partials))?;
    let row = Nest { axes: Axes::from_slice(&[Axis::along(width, 1)]), origin: [0; 3] };
    columns::fold(
        fold,
        &Reader { values: partials.values(), nest: row },
        &[Axis::along(height, width as isize)],
        output,
    )
}
