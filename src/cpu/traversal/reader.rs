//! Reading a strided array as contiguous blocks, for the kernels that take whole rows.

use std::ops::Range;

use super::{convert, strided, tiles};
use crate::backend::{Array, Cpu};
use crate::cpu::machine::threads::{Cost, Units};
use crate::dtype::DType;
use crate::error::Result;
use crate::storage::nest::{Nest, Positions, for_each_box, is_contiguous};
use crate::storage::{Buffer, Output, Scratch, Slice};

/// The most that is copied at a time, unless one row is longer. It stays in the second-level cache.
const GROUP_BYTES: usize = 64 << 10;

/// Takes whole rows, end to end, and appends their results.
pub(crate) type RowKernel<'a> = dyn Fn(Slice<'_>, &mut Output<'_>) -> Result<()> + Sync + 'a;

/// The elements of one operand along a nest, counted in row-major order.
#[derive(Clone)]
pub(crate) struct Reader<'a> {
    pub(crate) values: Slice<'a>,
    pub(crate) nest: Nest,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(x: &'a Array<Cpu>, axes: impl IntoIterator<Item = usize>) -> Self {
        Self { values: x.buffer.values(), nest: Nest::new(&[&x.layout], axes) }
    }

    /// Appends a range of the elements, converted to the output's dtype.
    pub(crate) fn append(&self, range: Range<usize>, output: &mut Output<'_>) {
        for_each_box(&self.nest.axes, self.nest.origin, range, &mut |axes, origin| {
            if self.values.dtype() == output.dtype() {
                strided::append(self.values, axes, origin[0], output);
            } else {
                tiles::run(&[self.values], axes, origin, &convert::kernel, output);
            }
        });
    }

    /// A range of the elements, if they already lie side by side in `dtype`.
    pub(crate) fn borrow(&self, range: Range<usize>, dtype: DType) -> Option<Slice<'a>> {
        let start = match self.nest.axes[..] {
            _ if self.values.dtype() != dtype => return None,
            _ if is_contiguous(&self.nest.axes, 0) => self.nest.origin[0] + range.start,
            [.., row] if row.strides[0] == 1 && range.start % row.len + range.len() <= row.len => {
                self.nest.positions(range.clone()).next()?[0]
            }
            _ => return None,
        };
        Some(self.values.part(start, range.len()))
    }

    /// Shows `visit` a range of the elements in `dtype`, copying them only if it must.
    pub(crate) fn read(
        &self,
        range: Range<usize>,
        dtype: DType,
        visit: &mut dyn FnMut(Slice<'_>) -> Result<()>,
    ) -> Result<()> {
        match self.borrow(range.clone(), dtype) {
            Some(elements) => visit(elements),
            None if range.len() <= Scratch::BYTES / dtype.element_size() => {
                self.read_on_stack(range, dtype, visit)
            }
            None => visit(
                Block::new(dtype, range.len(), &mut |copy| {
                    self.append(range.clone(), copy);
                    Ok(())
                })?
                .values(),
            ),
        }
    }

    #[inline(never)]
    fn read_on_stack(
        &self,
        range: Range<usize>,
        dtype: DType,
        visit: &mut dyn FnMut(Slice<'_>) -> Result<()>,
    ) -> Result<()> {
        visit(Scratch::new(dtype).refill(range.len(), |copy| self.append(range, copy)))
    }

    /// Where each of a range of the rows of `len` elements starts, if those are the contiguous last axis.
    pub(crate) fn runs(&self, len: usize, rows: Range<usize>) -> Option<impl Iterator<Item = usize>> {
        let (whole, step) = match &self.nest.axes[..] {
            [all] if all.strides[0] == 1 => (&[][..], len),
            [outer @ .., row] if row.len == len && row.strides[0] == 1 => (outer, 0),
            _ => return None,
        };
        let starts = Positions::new(whole, self.nest.origin, rows.clone());
        Some(
            rows.zip(starts)
                .map(move |(row, at)| if step == 0 { at[0] } else { self.nest.origin[0] + row * step }),
        )
    }

    /// The length of the runs in which the elements lie side by side in `dtype`, if each repays a kernel's call.
    pub(crate) fn long_run(&self, dtype: DType) -> Option<usize> {
        let row = self.nest.axes.last().filter(|row| row.strides[0] == 1 && row.len >= tiles::LONG_ROW)?;
        (self.values.dtype() == dtype).then_some(row.len)
    }

    /// As [`Self::read`], but shows `visit` each long run on its own, where it lies.
    pub(crate) fn read_runs(
        &self,
        mut range: Range<usize>,
        dtype: DType,
        visit: &mut dyn FnMut(Slice<'_>) -> Result<()>,
    ) -> Result<()> {
        let Some(len) = self.long_run(dtype) else { return self.read(range, dtype, visit) };
        while !range.is_empty() {
            let end = range.end.min((range.start + 1).next_multiple_of(len));
            self.read(std::mem::replace(&mut range.start, end)..end, dtype, visit)?;
        }
        Ok(())
    }

    /// Passes a range of the rows, each of `len` elements, to `kernel` in `dtype`, several at a time.
    pub(crate) fn read_rows(
        &self,
        rows: Range<usize>,
        len: usize,
        dtype: DType,
        kernel: &RowKernel<'_>,
        output: &mut Output<'_>,
    ) -> Result<()> {
        self.for_each_rows(rows, len, dtype, &mut |_, elements| kernel(elements, output))
    }

    /// As [`Self::read_rows`], and tells `visit` which rows it is shown.
    pub(crate) fn for_each_rows(
        &self,
        rows: Range<usize>,
        len: usize,
        dtype: DType,
        visit: &mut dyn FnMut(Range<usize>, Slice<'_>) -> Result<()>,
    ) -> Result<()> {
        if let Some(elements) = self.borrow(rows.start * len..rows.end * len, dtype) {
            return visit(rows, elements);
        }
        let in_place = len >= tiles::LONG_ROW && self.borrow(0..len, dtype).is_some();
        let group = if in_place { 1 } else { (GROUP_BYTES / dtype.element_size() / len).max(1) };
        rows.clone().step_by(group).try_for_each(|first| {
            let end = rows.end.min(first + group);
            self.read(first * len..end * len, dtype, &mut |elements| visit(first..end, elements))
        })
    }
}

/// Elements that a kernel keeps on the heap for a while.
pub(crate) struct Block(Buffer, Range<usize>);

impl Block {
    pub(crate) fn new(
        dtype: DType,
        len: usize,
        fill: &mut dyn FnMut(&mut Output<'_>) -> Result<()>,
    ) -> Result<Self> {
        let (buffer, layout) = Buffer::build(dtype, &[len], fill)?;
        Ok(Self(buffer, layout.offset..layout.offset + len))
    }

    pub(crate) fn values(&self) -> Slice<'_> {
        self.0.values().part(self.1.start, self.1.len())
    }
}

/// An op that turns each lane along an axis into a lane of results.
pub(crate) struct Lanes {
    /// The dtype in which the kernel takes the lanes.
    pub(crate) operand: DType,
    pub(crate) result: DType,
    pub(crate) result_len: usize,
    pub(crate) cost: Cost,
}

impl Lanes {
    pub(crate) fn map(&self, x: &Array<Cpu>, axis: usize, kernel: &RowKernel<'_>) -> Result<Array<Cpu>> {
        let last = x.rank() - 1;
        if axis != last {
            let results = self.map(&x.clone().move_axis(axis, last), last, kernel)?;
            return results.move_axis(last, axis).contiguous();
        }
        let (len, mut dims) = (x.dims()[last], x.layout.dims.clone());
        dims[last] = self.result_len;
        Array::build(self.result, &dims, |output| {
            let reader = Reader::new(x, 0..=last);
            let units = Units { count: x.len() / len, len: self.result_len, work: self.cost.of(x.len()) };
            units.fill(output, &|rows, output| reader.read_rows(rows, len, self.operand, kernel, output))
        })
    }
}
