//! Turning indices along an axis into positions in a buffer, a block at a time.

use std::ops::Range;

use crate::backend::{Array, Cpu, resolve_index};
use crate::cpu::machine::isa::vectorized;
use crate::cpu::traversal::reader::Reader;
use crate::dtype::DType;
use crate::error::Result;
use crate::storage::Layout;
use crate::storage::nest::{Axis, Nest, Positions, for_each_box};

/// The most positions in a block.
const BLOCK: usize = 1024;

/// So many elements from one line repay a loop of their own.
const LONG_LINE: usize = 128;

/// Is shown a range of the runs, and where each starts.
pub(super) type Visit<'a> = dyn FnMut(Range<usize>, &[usize]) -> Result<()> + 'a;

/// Is shown the positions of a line, and some indices into it.
pub(super) type VisitLine<'a> = dyn FnMut(Range<usize>, &[i64]) -> Result<()> + 'a;

/// The elements that some indices name, in their row-major order, as runs that lie side by side in the indexed array.
pub(super) struct Runs<'a> {
    /// The elements of each run. A lookup of whole rows has long ones.
    pub(super) len: usize,
    /// The index of each run.
    indices: Reader<'a>,
    /// Where each run would start if its index were 0.
    bases: Nest,
    /// The indexed axis.
    axis: Axis,
}

impl<'a> Runs<'a> {
    /// `indices` are integers, and not empty.
    pub(super) fn new(layout: &Layout, axis: usize, indices: &'a Array<Cpu>) -> Self {
        let mut base = layout.clone();
        let axis = Axis::along(layout.dims[axis], std::mem::take(&mut base.strides[axis]));
        let mut both = Nest::new(&[&indices.layout, &base], 0..indices.rank());
        let is_run = both.axes.last().is_some_and(|last| last.strides[..2] == [0, 1]);
        let len = is_run.then(|| both.axes.pop()).flatten().map_or(1, |run| run.len);
        let [nest, bases] = [0, 1].map(|operand| both.only(operand));
        Self { len, indices: Reader { values: indices.buffer.values(), nest }, bases, axis }
    }

    pub(super) fn count(&self) -> usize {
        self.bases.len()
    }

    /// Whether each run is one element, and many in a row come from the same contiguous line.
    pub(super) fn has_long_lines(&self) -> bool {
        let is_long = |row: &Axis| row.strides[0] == 0 && row.len >= LONG_LINE.min(self.count());
        self.len == 1 && self.axis.strides[0] == 1 && self.bases.axes.last().is_some_and(is_long)
    }

    /// Visits the lines of a range of the runs. It needs [`Self::has_long_lines`].
    pub(super) fn for_each_line(&self, mut runs: Range<usize>, visit: &mut VisitLine<'_>) -> Result<()> {
        let (row, outer) = self.bases.axes.split_last().expect("there are lines");
        let lines = runs.start / row.len..runs.end.div_ceil(row.len);
        Positions::new(outer, self.bases.origin, lines).try_for_each(|[start, ..]| {
            let end = runs.end.min((runs.start + 1).next_multiple_of(row.len));
            let range = std::mem::replace(&mut runs.start, end)..end;
            self.indices.for_each_rows(range, 1, DType::I64, &mut |_, indices| {
                visit(start..start + self.axis.len, indices.get())
            })
        })
    }

    /// Visits a range of the runs, about `most` elements at a time. Fails at the first index that is out of range.
    pub(super) fn for_each_block(
        &self,
        runs: Range<usize>,
        most: usize,
        visit: &mut Visit<'_>,
    ) -> Result<()> {
        let (block, mut starts) = ((most / self.len).clamp(1, BLOCK), vec![0; runs.len().min(BLOCK)]);
        // Whole rows of the bases take the fewest steps to find.
        let row = self.bases.axes.last().map_or(1, |row| row.len);
        let block = if row <= block { block / row * row } else { block };
        runs.clone().step_by(block).try_for_each(|first| {
            let range = first..runs.end.min(first + block);
            let (starts, mut filled) = (&mut starts[..range.len()], 0);
            for_each_box(&self.bases.axes, self.bases.origin, range.clone(), &mut |axes, [origin, ..]| {
                filled += list_positions(axes, origin, &mut starts[filled..]);
            });
            self.indices.read(range.clone(), DType::I64, &mut |indices| {
                add_indices(indices.get(), self.axis, starts)
            })?;
            visit(range, starts)
        })
    }
}

/// Writes the position of each element of a box, by doubling those that are known. Returns how many there are.
fn list_positions(axes: &[Axis], origin: usize, positions: &mut [usize]) -> usize {
    let mut len = 1;
    positions[0] = origin;
    for axis in axes.iter().rev() {
        let (whole, mut step) = (len * axis.len, axis.strides[0]);
        while len < whole {
            let (known, next) = positions[..whole].split_at_mut(len);
            vectorized::<256, _>(
                #[inline(always)]
                move || {
                    for k in 0..known.len().min(next.len()) {
                        next[k] = known[k].wrapping_add_signed(step);
                    }
                },
            );
            (len, step) = (whole.min(2 * len), step.wrapping_mul(2));
        }
    }
    len
}

/// Moves each position along `axis` by its index, which counts from the end if it is negative.
fn add_indices(indices: &[i64], axis: Axis, positions: &mut [usize]) -> Result<()> {
    let (len, stride) = (axis.len as i64, axis.strides[0]);
    let outside = vectorized::<256, _>(
        #[inline(always)]
        move || {
            let (positions, mut outside) = (&mut positions[..indices.len()], 0);
            for k in 0..indices.len() {
                let index = indices[k].wrapping_add(len & (indices[k] >> 63));
                outside |= index | (len - 1).wrapping_sub(index);
                let step = if stride == 1 { index as isize } else { stride.wrapping_mul(index as isize) };
                positions[k] = positions[k].wrapping_add_signed(step);
            }
            outside
        },
    );
    if outside < 0 {
        indices.iter().try_for_each(|&index| resolve_index(index, axis.len).map(drop))
    } else {
        Ok(())
    }
}
