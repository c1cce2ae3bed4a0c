//! Reading a strided array as contiguous blocks, for the kernels that take whole rows.

use std::ops::Range;

use super::parallel::{Cost, Units};
use super::{cast, tiles};
use crate::backend::{Array, Cpu};
use crate::dtype::DType;
use crate::error::Result;
use crate::storage::nest::{Nest, for_each_box, is_contiguous};
use crate::storage::{Buffer, Output, Slice};

/// The most that is copied at a time, unless one row is longer. It stays in the second-level cache.
const GROUP_BYTES: usize = 64 << 10;

/// Takes whole rows, end to end, and appends their results.
pub(super) type RowKernel<'a> = dyn Fn(Slice<'_>, &mut Output<'_>) -> Result<()> + Sync + 'a;

/// The elements of one operand along a nest, counted in row-major order.
pub(super) struct Reader<'a> {
    pub(super) values: Slice<'a>,
    pub(super) nest: Nest,
}

impl<'a> Reader<'a> {
    pub(super) fn new(x: &'a Array<Cpu>, axes: impl IntoIterator<Item = usize>) -> Self {
        Self { values: x.buffer.values(), nest: Nest::new(&[&x.layout], axes) }
    }

    /// Appends a range of the elements, converted to the output's dtype.
    pub(super) fn append(&self, range: Range<usize>, output: &mut Output<'_>) {
        for_each_box(&self.nest.axes, self.nest.origin, range, &mut |axes, origin| {
            tiles::run(&[self.values], axes, origin, &cast::kernel, output);
        });
    }

    /// A range of the elements, if they already lie side by side in `dtype`.
    pub(super) fn borrow(&self, range: Range<usize>, dtype: DType) -> Option<Slice<'a>> {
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
    pub(super) fn read(
        &self,
        range: Range<usize>,
        dtype: DType,
        visit: &mut dyn FnMut(Slice<'_>) -> Result<()>,
    ) -> Result<()> {
        match self.borrow(range.clone(), dtype) {
            Some(elements) => visit(elements),
            None => visit(
                Block::new(dtype, range.len(), &mut |copy| {
                    self.append(range.clone(), copy);
                    Ok(())
                })?
                .values(),
            ),
        }
    }

    /// Passes a range of the rows, each of `len` elements, to `kernel` in `dtype`, several at a time.
    pub(super) fn read_rows(
        &self,
        rows: Range<usize>,
        len: usize,
        dtype: DType,
        kernel: &RowKernel<'_>,
        output: &mut Output<'_>,
    ) -> Result<()> {
        if let Some(elements) = self.borrow(rows.start * len..rows.end * len, dtype) {
            return kernel(elements, output);
        }
        let in_place = len >= tiles::LONG_ROW && self.borrow(0..len, dtype).is_some();
        let group = if in_place { 1 } else { (GROUP_BYTES / dtype.element_size() / len).max(1) };
        rows.clone().step_by(group).try_for_each(|first| {
            self.read(first * len..rows.end.min(first + group) * len, dtype, &mut |rows| kernel(rows, output))
        })
    }
}

/// Elements that a kernel keeps on the heap for a while.
pub(super) struct Block(Buffer, Range<usize>);

impl Block {
    pub(super) fn new(
        dtype: DType,
        len: usize,
        fill: &mut dyn FnMut(&mut Output<'_>) -> Result<()>,
    ) -> Result<Self> {
        let (buffer, layout) = Buffer::build(dtype, &[len], fill)?;
        Ok(Self(buffer, layout.offset..layout.offset + len))
    }

    pub(super) fn values(&self) -> Slice<'_> {
        self.0.values().part(self.1.start, self.1.len())
    }
}

/// An op that turns each lane along an axis into a lane of results.
pub(super) struct Lanes {
    /// The dtype in which the kernel takes the lanes.
    pub(super) operand: DType,
    pub(super) result: DType,
    pub(super) result_len: usize,
    pub(super) cost: Cost,
}

impl Lanes {
    pub(super) fn map(&self, x: &Array<Cpu>, axis: usize, kernel: &RowKernel<'_>) -> Result<Array<Cpu>> {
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
