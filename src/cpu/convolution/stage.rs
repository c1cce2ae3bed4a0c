//! Copying a box of an array, which may reach into the padding, to scratch memory.

use std::ops::Range;

use crate::backend::{Array, Cpu};
use crate::cpu::linalg::gemm::Heap;
use crate::cpu::machine::isa::dispatch;
use crate::cpu::traversal::reader::Reader;
use crate::cpu::traversal::strided;
use crate::dtype::DType;
use crate::error::Result;
use crate::math::{Isa, Lane, Native, Register, Vector};
use crate::storage::nest::{Axes, Axis, Nest, Positions};
use crate::storage::{Output, Slice, Span};

/// `len` positions along an axis of an array, `step` apart. Those outside the array are padding.
#[derive(Clone, Copy)]
pub(super) struct Lattice {
    pub(super) start: isize,
    pub(super) step: usize,
    pub(super) len: usize,
}

impl Lattice {
    pub(super) fn of(range: &Range<usize>) -> Self {
        Self { start: range.start as isize, step: 1, len: range.len() }
    }

    /// Which of the positions lie in an axis of length `len`.
    fn inside(self, len: usize) -> Range<usize> {
        let before = |bound: isize| (bound.saturating_sub(self.start).max(0) as usize).div_ceil(self.step);
        before(0).min(self.len)..before(len as isize).min(self.len)
    }
}

/// Some elements of an array of rank 5, and where they go in a [`Stage`].
pub(super) struct Transfer {
    pub(super) source: [Lattice; 5],
    pub(super) offset: usize,
    pub(super) strides: [usize; 5],
}

/// Scratch memory for a part of an array, with zeros for its padding.
#[derive(Default)]
pub(super) struct Stage {
    values: Heap,
    converted: Heap,
    /// The elements that the last filling wrote. If the next writes the same ones, all the others are still zero.
    written: Vec<(Position, [Range<usize>; 5])>,
    len: usize,
}

/// An offset and strides.
type Position = (usize, [usize; 5]);

impl Stage {
    /// Lends `len` elements: those that `transfers` take from `x`, and otherwise zeros.
    ///
    /// A transfer may write zeros to the 15 elements after each of its rows, so none of those may be an earlier transfer's.
    pub(super) fn fill<T: Lane>(
        &mut self,
        x: &Array<Cpu>,
        transfers: &[Transfer],
        len: usize,
    ) -> Result<&[T]> {
        let written = transfers.iter().map(|transfer| {
            let inside = std::array::from_fn(|axis| transfer.source[axis].inside(x.dims()[axis]));
            ((transfer.offset, transfer.strides), inside)
        });
        let values = self.values.slots::<T>(len)?;
        if len != self.len || !written.clone().eq(self.written.iter().cloned()) {
            values.fill(T::default());
            self.written.clear();
            self.written.extend(written);
            self.len = len;
        }
        for (transfer, (_, inside)) in transfers.iter().zip(&self.written) {
            if inside.iter().any(Range::is_empty) {
                continue;
            }
            let mut nest = Nest { axes: Axes::new(), origin: [x.layout.offset, transfer.offset, 0] };
            let mut order = [0, 1, 2, 3, 4];
            order.sort_by_key(|&axis| std::cmp::Reverse(transfer.strides[axis]));
            for axis in order {
                let (Lattice { start, step, .. }, skipped) = (transfer.source[axis], inside[axis].start);
                let (from, to) = (x.layout.strides[axis], transfer.strides[axis]);
                nest.origin[0] =
                    nest.origin[0].wrapping_add_signed((start + (skipped * step) as isize) * from);
                nest.origin[1] += skipped * to;
                let strides = [from.wrapping_mul(step as isize), to as isize, 0];
                nest.push(Axis { len: inside[axis].len(), strides });
            }
            let mut source = x.buffer.values();
            if x.dtype != T::DTYPE {
                let (reader, count) = (Reader { values: source, nest: nest.only(0) }, nest.len());
                let converted = self.converted.slots::<T>(count)?;
                Output::overwrite(converted, |output| reader.append(0..count, output));
                (source, nest.origin[0]) = (Slice::new(converted), 0);
                nest.axes.iter_mut().fold(count, |span, axis| {
                    axis.strides[0] = (span / axis.len) as isize;
                    span / axis.len
                });
            }
            match nest.axes[..] {
                [ref outer @ .., rows, run @ Axis { strides: [1 | 2, 1, _], .. }] => {
                    let planes = Positions::all(outer, nest.origin);
                    dispatch!(isa => copy_rows(isa, source.get(), values, planes, [rows, run]));
                }
                _ => strided::copy(source, values, &nest.axes, nest.origin),
            }
        }
        Ok(values)
    }
}

/// If the rows of `x` are slow to read, copies the box that `transfers` span once, and turns them to that copy. The box may have
/// up to `most` elements.
pub(super) fn planar_copy(
    x: &Array<Cpu>,
    transfers: &mut [Transfer],
    dtype: DType,
    most: usize,
) -> Result<Option<Array<Cpu>>> {
    let (first, last) = (transfers[0].source, transfers[transfers.len() - 1].source);
    let spans: [Span; 5] = std::array::from_fn(|axis| {
        let end = last[axis].start + ((last[axis].len - 1) * last[axis].step) as isize + 1;
        let [start, end] = [first[axis].start, end].map(|bound| (bound.max(0) as usize).min(x.dims()[axis]));
        Span::new(start, end - start)
    });
    let len = spans.iter().map(|span| span.len).product::<usize>();
    if (x.dtype == dtype && x.layout.strides[4] == 1) || len == 0 || len > most {
        return Ok(None);
    }
    for transfer in transfers {
        transfer
            .source
            .iter_mut()
            .zip(spans)
            .for_each(|(lattice, span)| lattice.start -= span.start as isize);
    }
    x.clone().slice(&spans).cast(dtype)?.contiguous().map(Some)
}

/// Copies rows of every element, or of every second one. Those of an image are too short for `memcpy`.
#[inline(always)]
fn copy_rows<T: Lane, I: Isa>(
    isa: I,
    source: &[T],
    target: &mut [T],
    planes: Positions<'_>,
    [rows, run]: [Axis; 2],
) {
    let (lanes, step) = (Native::<T, I>::LEN, run.strides[0] as usize);
    let (whole, zero) = (run.len / lanes * lanes, Native::<T, I>::filled(isa, T::default()));
    let in_tail = zero.positions().below((run.len - whole) as f64);
    let room = run.len.next_multiple_of(lanes);
    for corner in planes {
        for row in 0..rows.len {
            let [from, to, _] = rows.advance(corner, row);
            let (Some(values), Some(slots)) =
                (source.get(from..from + room * step), target.get_mut(to..to + room))
            else {
                (0..run.len).for_each(|k| target[to + k] = source[from + k * step]);
                continue;
            };
            let mut at = 0;
            while at < room {
                let mut register = Native::<T, I>::load(isa, &values[at * step..][..lanes]);
                if step == 2 {
                    register = register.evens(Native::<T, I>::load(isa, &values[2 * at + lanes..][..lanes]));
                }
                if at == whole {
                    register = register.only(in_tail);
                }
                register.store(&mut slots[at..at + lanes]);
                at += lanes;
            }
        }
    }
}
