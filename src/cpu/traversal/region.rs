//! Runs an elementwise kernel on a region of an array, and leaves the rest as it is.
//!
//! The region is walked in the order of its memory, so a thread's share is one stretch of the array. Long rows are written
//! where they lie, and other elements pass through a block on the stack. If the array's buffer is shared, the results go
//! straight to a new one, and only what lies between the rows is copied.

use std::ops::Range;

use super::kernel::{BLOCK, Kernel};
use super::{driver, strided, tiles};
use crate::backend::{Array, Cpu};
use crate::cpu::machine::threads::{Cost, Units};
use crate::error::Result;
use crate::storage::nest::{Axes, Axis, Nest, Positions, for_each_box, volume};
use crate::storage::{Layout, Output, Scratch, Slice, infallible, with_carrier};

/// A contiguous row of this many elements is not worth staging.
const LONG_ROW: usize = 32;

/// The operands of a kernel that writes to a region. There are fewer than `N`.
pub(crate) struct Walk<'a, const N: usize> {
    buffers: &'a [Slice<'a>],
    /// Those of the operands, and then the region's, repeated.
    layouts: [&'a Layout; N],
    /// The operands, and then the region, whose strides are positive.
    nest: Nest<N>,
    cost: Cost,
}

impl<'a, const N: usize> Walk<'a, N> {
    /// `region` lies in a row-major array at offset 0, and is not empty. The operands have its lengths.
    pub(crate) fn new(
        region: &'a Layout,
        buffers: &'a [Slice<'a>],
        layouts: &'a [Layout],
        cost: Cost,
    ) -> Self {
        let (own, layouts) = (buffers.len(), std::array::from_fn(|k| layouts.get(k).unwrap_or(region)));
        let mut nest = Nest::<N>::of(&layouts[..=own], 0..region.dims.len());
        for axis in nest.axes.iter_mut().filter(|axis| axis.strides[own] < 0) {
            nest.origin = axis.advance(nest.origin, axis.len - 1);
            axis.strides = axis.strides.map(isize::wrapping_neg);
        }
        Self { buffers, layouts, nest, cost }
    }

    /// The region's place among the operands.
    fn own(&self) -> usize {
        self.buffers.len()
    }

    fn has_long_rows(&self) -> bool {
        self.nest.axes.last().is_some_and(|row| row.strides[self.own()] == 1 && row.len >= LONG_ROW)
    }

    /// Where in the array an element of the region lies.
    fn position(&self, element: usize) -> usize {
        self.nest.positions(element..element + 1).next().expect("the range has one element")[self.own()]
    }

    /// The elements of the region that lie in a stretch of the array.
    fn within(&self, stretch: &Range<usize>) -> Range<usize> {
        let before = |position| {
            let (mut low, mut high) = (0, self.nest.len());
            while low < high {
                let middle = low + (high - low) / 2;
                if self.position(middle) < position { low = middle + 1 } else { high = middle }
            }
            low
        };
        before(stretch.start)..before(stretch.end)
    }

    /// Whether [`Self::rewritten`] can stand for a copy of `target` and then [`Self::update`].
    pub(crate) fn can_rewrite(&self, target: &Array<Cpu>) -> bool {
        target.layout.is_contiguous() && self.has_long_rows()
    }

    /// A new array that is `target` with the kernel's results in the region. The kernel gets the old values as one more
    /// operand.
    pub(crate) fn rewritten(&self, target: &Array<Cpu>, kernel: &Kernel<'_>) -> Result<Array<Cpu>> {
        let old = target.buffer.values().part(target.layout.offset, target.len());
        let buffers: [_; N] = std::array::from_fn(|k| self.buffers.get(k).copied().unwrap_or(old));
        let work = self
            .cost
            .of_bytes(self.nest.len(), target.dtype)
            .max(Cost::LIGHT.of_bytes(old.len(), target.dtype));
        Array::build(target.dtype, target.dims(), |output| {
            Units { count: old.len(), len: 1, work }.fill(output, &|stretch, output| {
                let copy = &|gap: Range<usize>, output: &mut Output<'_>| {
                    output.copy_from(old.part(gap.start, gap.len()));
                };
                self.by_rows(stretch, &buffers[..=self.own()], kernel, copy, output);
                Ok(())
            })
        })
    }

    /// Writes over the region of `target`, which is contiguous and writable. The kernel finds the old values in its output.
    pub(crate) fn update(&self, target: &mut Array<Cpu>, kernel: &Kernel<'_>) -> Result<()> {
        let (own, offset, count) = (self.own(), target.layout.offset, self.nest.len());
        let (first, end) = (self.nest.origin[own], self.position(count - 1) + 1);
        let units = Units { count: end - first, len: 1, work: self.cost.of_bytes(count, target.dtype) };
        target.buffer.overwrite(offset + first..offset + end, |output| {
            if self.layouts[own].is_contiguous() {
                return driver::fill_from::<N>(self.buffers, &self.layouts[..own], self.cost, kernel, output);
            }
            units.fill(output, &|stretch, output| {
                let stretch = first + stretch.start..first + stretch.end;
                if self.has_long_rows() {
                    self.by_rows(
                        stretch,
                        self.buffers,
                        kernel,
                        &|gap, output| skip(gap.len(), output),
                        output,
                    );
                } else {
                    self.by_blocks(stretch, kernel, output);
                }
                Ok(())
            })
        })
    }

    /// Fills `output`, which stands for a stretch of the array: the rows by `kernel`, and what is between them by `gap`.
    fn by_rows(
        &self,
        stretch: Range<usize>,
        buffers: &[Slice<'_>],
        kernel: &Kernel<'_>,
        gap: &dyn Fn(Range<usize>, &mut Output<'_>),
        output: &mut Output<'_>,
    ) {
        let (own, mut next) = (self.own(), stretch.start);
        for_each_box(&self.nest.axes, self.nest.origin, self.within(&stretch), &mut |axes, origin| {
            let (row, outer) = axes.split_last().unwrap_or((const { &Axis::UNIT }, &[]));
            for at in Positions::all(outer, origin) {
                gap(next..at[own], output);
                tiles::run(buffers, std::slice::from_ref(row), at, kernel, output);
                next = at[own] + row.len;
            }
        });
        gap(next..stretch.end, output);
    }

    /// Updates the region in `output`, which holds a stretch of the array, by way of blocks on the stack.
    fn by_blocks(&self, stretch: Range<usize>, kernel: &Kernel<'_>, output: &mut Output<'_>) {
        let (own, elements) = (self.own(), self.within(&stretch));
        let mut scratch = Scratch::new(output.dtype());
        skip(stretch.len(), output);
        for first in elements.clone().step_by(BLOCK) {
            let block = first..elements.end.min(first + BLOCK);
            for_each_box(&self.nest.axes, self.nest.origin, block, &mut |axes, origin| {
                let places: Axes = axes.iter().map(|axis| Axis::along(axis.len, axis.strides[own])).collect();
                let (start, len) = (origin[own] - stretch.start, volume(axes));
                revise(stretch.len(), output, |array| {
                    let results = scratch.refill(len, |block| {
                        strided::append(array.old_values(), &places, start, block);
                        revise(len, block, |block| tiles::run(self.buffers, axes, origin, kernel, block));
                    });
                    scatter(results, places, start, array);
                });
            });
        }
    }
}

/// As [`Output::revise`], with a `fill` that cannot fail.
fn revise(len: usize, output: &mut Output<'_>, fill: impl FnOnce(&mut Output<'_>)) {
    let revised = output.revise(len, infallible(fill));
    debug_assert!(revised.is_ok());
}

/// Leaves the next `len` old values as they are.
fn skip(len: usize, output: &mut Output<'_>) {
    with_carrier!(output.dtype(), T => _ = output.writer::<T>().slots(len));
}

/// Writes a row-major block at `places` from `start`, and leaves all the output's other old values as they are.
fn scatter(block: Slice<'_>, mut places: Axes, start: usize, output: &mut Output<'_>) {
    let (mut step, len) = (block.len(), output.remaining());
    for axis in &mut places {
        step /= axis.len;
        axis.strides = [step as isize, axis.strides[0], 0];
    }
    with_carrier!(output.dtype(), T => strided::copy(block, output.writer::<T>().slots(len), &places, [0, start, 0]));
}
