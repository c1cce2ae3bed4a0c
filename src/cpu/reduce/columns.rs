//! Reducing across rows, a whole row of results at a time.

use std::ops::Range;

use super::kernels::{ColumnsFn, Fold, Rows};
use crate::cpu::machine::threads::Units;
use crate::cpu::traversal::convert;
use crate::cpu::traversal::reader::{Block, Reader};
use crate::dtype::DType;
use crate::error::Result;
use crate::storage::nest::{Axes, Axis, Nest, Position, Positions, volume};
use crate::storage::{Output, Scratch, Slice};

/// The most rows that one kernel call combines.
const FAN_IN: usize = 64;

/// The columns taken together when they are read in place, and the least when they must be copied first.
const STRIP: usize = 2048;
const COPIED_STRIP: usize = 256;

/// A row shorter than this is laid end to end with its neighbours, to fill the vector loop.
const NARROW: usize = 64;

/// Folds over the `reduced` axes at each position of `kept`, whose last axis is the row.
pub(super) fn fold(fold: &Fold, kept: &Reader<'_>, reduced: &[Axis], output: &mut Output<'_>) -> Result<()> {
    let (row, outer) = kept.nest.axes.split_last().expect("a row of results");
    let (narrow, (operand, leaf)) = (row.len < NARROW, fold.columns_of(kept.values.dtype()));
    let stride = match reduced {
        [only] if row.strides[0] == 1 && kept.values.dtype() == operand && !narrow => {
            usize::try_from(only.strides[0]).ok()
        }
        _ => None,
    };
    let abreast = if narrow { (4 * NARROW / row.len).min(FAN_IN / 2) } else { 1 };
    let height = volume(reduced);
    let width = if stride.is_some() {
        STRIP
    } else {
        (Scratch::BYTES / operand.element_size() / height).max(COPIED_STRIP)
    };
    let slabs = Units { count: volume(outer), len: row.len, work: fold.work(kept.nest.len() * height) };
    // Threads share out the columns only if each gets whole strips, and otherwise the strip's leaves.
    let work = if row.len >= 8 * width { fold.work(row.len * height) } else { 0 };
    slabs.fill(output, &|slabs, output| {
        Positions::new(outer, kept.nest.origin, slabs).try_for_each(|at| {
            Units { count: row.len, len: 1, work }.fill(output, &|columns, output| {
                columns.clone().step_by(width).try_for_each(|first| {
                    let (origin, row) =
                        (row.advance(at, first), row.with_len(width.min(columns.end - first)));
                    Strip { fold, operand, leaf, values: kept.values, reduced, row, origin, stride, abreast }
                        .fold(0..height, output)
                })
            })
        })
    })
}

/// Some adjacent columns, in every row.
struct Strip<'a> {
    fold: &'a Fold,
    /// The dtype in which the elements are read, and the kernel for them.
    operand: DType,
    leaf: ColumnsFn,
    values: Slice<'a>,
    reduced: &'a [Axis],
    row: Axis,
    origin: Position,
    /// The distance between rows, if the kernel can read them where they lie.
    stride: Option<usize>,
    /// How many rows are treated as one.
    abreast: usize,
}

impl Strip<'_> {
    fn fold(&self, rows: Range<usize>, output: &mut Output<'_>) -> Result<()> {
        let (fold, width) = (self.fold, self.row.len);
        let mut step = FAN_IN * self.abreast;
        if rows.len() <= step {
            return self.fold_leaf(rows, output);
        }
        while rows.len().div_ceil(step) > FAN_IN {
            step *= FAN_IN;
        }
        let units =
            Units { count: rows.len().div_ceil(step), len: width, work: fold.work(rows.len() * width) };
        let partials = Block::new(fold.dtype, units.count * width, &mut |output| {
            units.fill(output, &|parts, output| {
                let mut starts = parts.map(|part| rows.start + part * step);
                starts.try_for_each(|start| self.fold(start..rows.end.min(start + step), output))
            })
        })?;
        (fold.columns)(Rows::packed(partials.values(), width), output);
        Ok(())
    }

    fn fold_leaf(&self, rows: Range<usize>, output: &mut Output<'_>) -> Result<()> {
        let width = self.row.len;
        if let Some(stride) = self.stride {
            let values =
                self.values.part(self.origin[0] + rows.start * stride, (rows.len() - 1) * stride + width);
            (self.leaf)(Rows { values, count: rows.len(), stride, width }, output);
            return Ok(());
        }
        let mut nest = Nest { axes: Axes::from_slice(self.reduced), origin: self.origin };
        nest.push(self.row);
        Reader { values: self.values, nest }.read(
            rows.start * width..rows.end * width,
            self.operand,
            &mut |block| {
                if self.abreast == 1 || rows.len() < 2 * self.abreast {
                    (self.leaf)(Rows::packed(block, width), output);
                } else {
                    self.fold_abreast(block, output);
                }
                Ok(())
            },
        )
    }

    /// Folds long rows made of several, and then the pieces of their result with the rows left over.
    #[inline(never)]
    fn fold_abreast(&self, block: Slice<'_>, output: &mut Output<'_>) {
        let long = self.abreast * self.row.len;
        let (whole, rest) = (block.len() / long * long, block.len() % long);
        let mut scratch = Scratch::new(self.fold.dtype);
        let pieces = scratch.refill(long + rest, |pieces| {
            (self.leaf)(Rows::packed(block.part(0, whole), long), pieces);
            convert::append(block.part(whole, rest), pieces);
        });
        (self.fold.columns)(Rows::packed(pieces, self.row.len), output);
    }
}
