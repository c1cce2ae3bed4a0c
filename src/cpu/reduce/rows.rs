//! Reducing each run of consecutive elements to one result.

use std::ops::Range;

use super::horizontal::LEAF;
use super::kernels::Fold;
use crate::cpu::machine::threads::Units;
use crate::cpu::traversal::reader::{Block, Reader};
use crate::dtype::{BinaryOp, DType};
use crate::error::Result;
use crate::storage::Output;

/// Folds each `len` elements of `reader`.
pub(super) fn fold(fold: &Fold, reader: &Reader<'_>, len: usize, output: &mut Output<'_>) -> Result<()> {
    let (total, (operand, kernel)) = (reader.nest.len(), fold.rows_of(reader.values.dtype()));
    Units { count: total / len, len: 1, work: fold.work(total) }.fill(output, &|mut rows, output| {
        if len > LEAF || reader.long_run(operand).is_some_and(|run| run < len) {
            return rows.try_for_each(|row| fold_range(fold, reader, row * len..(row + 1) * len, output));
        }
        reader.read_rows(
            rows,
            len,
            operand,
            &|rows, output| {
                kernel(rows, len, output);
                Ok(())
            },
            output,
        )
    })
}

/// Appends the one result of a range of any length.
fn fold_range(fold: &Fold, reader: &Reader<'_>, range: Range<usize>, output: &mut Output<'_>) -> Result<()> {
    if range.len() <= LEAF {
        let (operand, kernel) = fold.rows_of(reader.values.dtype());
        if reader.long_run(operand).is_some_and(|run| range.start % run + range.len() > run) {
            return fold_runs(fold, reader, range, output);
        }
        return reader.read(range, operand, &mut |leaf| {
            kernel(leaf, leaf.len(), output);
            Ok(())
        });
    }
    if fold.dtype == DType::Bool {
        return decide(fold, reader, range, output);
    }
    let (partials, _) = partials(fold, reader, range)?;
    (fold.rows)(partials.values(), partials.values().len(), output);
    Ok(())
}

/// Folds a long range of `bool`, and stops soon after the first element that decides the result.
fn decide(fold: &Fold, reader: &Reader<'_>, mut range: Range<usize>, output: &mut Output<'_>) -> Result<()> {
    let (decisive, mut step) = (fold.op == BinaryOp::Maximum, LEAF);
    let mut result = !decisive;
    while result != decisive && !range.is_empty() {
        let part = range.start..range.end.min(range.start.saturating_add(step));
        (range.start, step) = (part.end, step.saturating_mul(8));
        if partials(fold, reader, part)?.0.values().get().contains(&decisive) {
            result = decisive;
        }
    }
    output.writer().push(result);
    Ok(())
}

/// Folds the long runs of a leaf where they lie, and then their results.
#[inline(never)]
fn fold_runs(fold: &Fold, reader: &Reader<'_>, range: Range<usize>, output: &mut Output<'_>) -> Result<()> {
    let (operand, kernel) = fold.rows_of(reader.values.dtype());
    let run = reader.long_run(operand).expect("the runs are long");
    let count = (range.start % run + range.len()).div_ceil(run);
    let partials = Block::new(fold.dtype, count, &mut |partials| {
        reader.read_runs(range.clone(), operand, &mut |run| {
            kernel(run, run.len(), partials);
            Ok(())
        })
    })?;
    (fold.rows)(partials.values(), count, output);
    Ok(())
}

/// Cuts a range into at most [`LEAF`] parts, and returns their results and their length.
pub(super) fn partials(fold: &Fold, reader: &Reader<'_>, range: Range<usize>) -> Result<(Block, usize)> {
    let (mut step, (operand, kernel)) = (LEAF, fold.rows_of(reader.values.dtype()));
    while range.len().div_ceil(step) > LEAF {
        step *= LEAF;
    }
    let units = Units { count: range.len().div_ceil(step), len: 1, work: fold.work(range.len()) };
    let partials = Block::new(fold.dtype, units.count, &mut |output| {
        units.fill(output, &|mut parts, output| {
            // One call for all the whole leaves keeps the stream from memory unbroken.
            let whole = parts.start..parts.end.min(range.len() / LEAF);
            if step == LEAF
                && !whole.is_empty()
                && let Some(leaves) =
                    reader.borrow(range.start + whole.start * LEAF..range.start + whole.end * LEAF, operand)
            {
                kernel(leaves, LEAF, output);
                parts.start = whole.end;
            }
            let mut starts = parts.map(|part| range.start + part * step);
            starts.try_for_each(|start| fold_range(fold, reader, start..range.end.min(start + step), output))
        })
    })?;
    Ok((partials, step))
}
