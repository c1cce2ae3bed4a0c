//! The part of the input that a region of the result reads, copied so that the loops meet no stride and no edge.

use std::ops::Range;

use super::phase::{Taps, gcd};
use super::region::{self, Region};
use crate::backend::{Array, Cpu};
use crate::cpu::linalg::gemm::Heap;
use crate::cpu::traversal::reader::Reader;
use crate::cpu::traversal::strided;
use crate::error::Result;
use crate::math::Lane;
use crate::storage::nest::{Axes, Axis, Nest};
use crate::storage::{Output, Slice};

/// A loop may read this many elements past the last position.
pub(super) const SLACK: usize = 128;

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
            strided::copy(source, values, &nest.axes, nest.origin);
        }
        Ok(values)
    }
}

/// One axis of a [`Band`]. The input is dealt into `planes`, in each of which neighbouring results read neighbouring elements.
#[derive(Clone, Copy, PartialEq)]
struct Extent {
    planes: usize,
    /// How far a tap lies from the one before it in its plane.
    shift: usize,
    len: usize,
}

impl Extent {
    fn new(&Taps { stride, dilation, size, .. }: &Taps, results: usize) -> Self {
        let common = if stride == 1 { 1 } else { gcd(stride, dilation) };
        let (planes, shift) = (size.min(stride / common), dilation / common);
        let len = results + (size - 1) / planes * shift;
        // Taps that are far apart take less room in a plane each.
        if size * results < planes.saturating_mul(len) && shift > 1 {
            Self { planes: size, shift: 0, len: results }
        } else {
            Self { planes, shift, len }
        }
    }
}

/// Where each result of a region has its *position*, and how far from there each of its terms lies.
///
/// Positions are row-major, with rows as long as those of the padded input. So a register of neighbouring positions finds
/// each tap in one load, at the cost of some positions between the rows that are no result.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Layout {
    extents: [Extent; 3],
    /// The results along the images, the depth, the height and the width.
    pub(super) lens: [usize; 4],
    /// The distance between positions along those axes.
    pub(super) pitches: [usize; 4],
    plane_strides: [usize; 3],
    pub(super) channel_stride: usize,
}

impl Layout {
    pub(super) fn new(axes: &[Taps; 3], lens: [usize; 4]) -> Self {
        let extents @ [d, h, w] = [0, 1, 2].map(|axis| Extent::new(&axes[axis], lens[axis + 1]));
        let pitches = [d.len * h.len * w.len, h.len * w.len, w.len, 1];
        let plane = lens[0] * pitches[0];
        let plane_strides = [h.planes * w.planes * plane, w.planes * plane, plane];
        // The last register of a sum over the positions reads zeros, and never the next channel.
        let channel_stride = (d.planes * plane_strides[0] + 15).next_multiple_of(16);
        Self { extents, lens, pitches, plane_strides, channel_stride }
    }

    /// The positions from the first result to the last.
    pub(super) fn span(&self) -> usize {
        1 + (0..4).map(|axis| (self.lens[axis] - 1) * self.pitches[axis]).sum::<usize>()
    }

    pub(super) fn results(&self) -> usize {
        self.lens.iter().product()
    }
}

/// Some channels of the input, for one region.
pub(super) struct Band<'a, T> {
    pub(super) values: &'a [T],
    pub(super) layout: Layout,
    /// For each channel of a group and each tap, the distance from a position to its term.
    pub(super) offsets: &'a [usize],
}

impl<T> Band<'_, T> {
    /// The band without its first `channels`.
    pub(super) fn skip(&self, channels: usize) -> Self {
        Self { values: &self.values[channels * self.layout.channel_stride..], ..*self }
    }
}

/// The memory of a [`Band`], which is kept from one region to the next.
#[derive(Default)]
pub(super) struct Bands {
    stage: Stage,
    transfers: Vec<Transfer>,
    offsets: Vec<usize>,
    offsets_for: Option<(Layout, [usize; 3], usize)>,
}

impl Bands {
    /// Copies `channels` of `x`, which come in groups of `inputs`.
    pub(super) fn load<T: Lane>(
        &mut self,
        x: &Array<Cpu>,
        axes: &[Taps; 3],
        region: &Region,
        channels: Range<usize>,
        inputs: usize,
    ) -> Result<Band<'_, T>> {
        let layout = Layout::new(axes, region::lens(region));
        let Layout { extents, pitches, plane_strides, channel_stride, .. } = layout;
        let strides = [pitches[0], channel_stride, pitches[1], pitches[2], 1];
        let lattice = |axis: usize, plane: usize| {
            let Taps { origin, stride, dilation, .. } = axes[axis];
            let start = origin + (region[axis + 1].start * stride + plane * dilation) as isize;
            Lattice { start, step: stride, len: extents[axis].len }
        };
        self.transfers.clear();
        self.transfers.extend(indices(extents.map(|extent| extent.planes)).map(|[d, h, w]| Transfer {
            source: [
                Lattice::of(&region[0]),
                Lattice::of(&channels),
                lattice(0, d),
                lattice(1, h),
                lattice(2, w),
            ],
            offset: d * plane_strides[0] + h * plane_strides[1] + w * plane_strides[2],
            strides,
        }));

        let sizes = axes.map(|axis| axis.size);
        if self.offsets_for.replace((layout, sizes, inputs)) != Some((layout, sizes, inputs)) {
            let along = |axis: usize, tap: usize| {
                let Extent { planes, shift, .. } = extents[axis];
                tap % planes * plane_strides[axis] + tap / planes * shift * pitches[axis + 1]
            };
            let taps: Vec<_> =
                indices(sizes).map(|[d, h, w]| along(0, d) + along(1, h) + along(2, w)).collect();
            self.offsets.clear();
            for channel in 0..inputs {
                self.offsets.extend(taps.iter().map(|tap| channel * channel_stride + tap));
            }
        }
        let values = self.stage.fill(x, &self.transfers, channels.len() * channel_stride + SLACK)?;
        Ok(Band { values, layout, offsets: &self.offsets })
    }
}

/// Each index of a box, in row-major order.
pub(super) fn indices([a, b, c]: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
    (0..a).flat_map(move |i| (0..b).flat_map(move |j| (0..c).map(move |k| [i, j, k])))
}
