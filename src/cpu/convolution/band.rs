//! The part of the input that a region of the result reads, copied so that the loops meet no stride and no edge.

use std::ops::Range;

use super::phase::{Taps, gcd, taps};
use super::region::{self, Region};
use super::stage::{Lattice, Stage, Transfer, planar_copy};
use crate::backend::{Array, Cpu};
use crate::error::Result;
use crate::math::Lane;

/// A loop may read this many elements past the last position, and this many rows past the last row.
const SLACK: [usize; 2] = [128, 6];

/// How the rows of a band lie.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rows {
    /// As long as those of the padded input, so that the taps along the width share them.
    Padded,
    /// As long as those of the result, with a copy for each tap along the width.
    Dense,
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
    fn new(&Taps { stride, dilation, size, .. }: &Taps, results: usize, rows: Rows) -> Self {
        let common = if stride == 1 { 1 } else { gcd(stride, dilation) };
        let (planes, shift) = (size.min(stride / common), dilation / common);
        let len = results + (size - 1) / planes * shift;
        // Taps that are far apart take less room in a plane each.
        if rows == Rows::Dense || (size * results < planes.saturating_mul(len) && shift > 1) {
            Self { planes: size, shift: 0, len: results }
        } else {
            Self { planes, shift, len }
        }
    }
}

/// Where each result of a region has its *position*, and how far from there each of its terms lies.
///
/// Positions are row-major, with rows as long as the band's. So a register of neighbouring positions finds each tap in one
/// load. With [`Rows::Padded`], some positions between the rows are no result.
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
    pub(super) fn new(axes: &[Taps; 3], lens: [usize; 4], rows: Rows) -> Self {
        let kinds = [Rows::Padded, Rows::Padded, rows];
        let extents @ [d, h, w] = [0, 1, 2].map(|axis| Extent::new(&axes[axis], lens[axis + 1], kinds[axis]));
        let pitches = [d.len * h.len * w.len, h.len * w.len, w.len, 1];
        let plane = lens[0] * pitches[0];
        let plane_strides = [h.planes * w.planes * plane, w.planes * plane, plane];
        // The last register of a sum over the positions reads zeros, and never the next channel.
        let channel_stride = (d.planes * plane_strides[0] + 15).next_multiple_of(16) | 16;
        Self { extents, lens, pitches, plane_strides, channel_stride }
    }

    /// The positions from the first result to the last.
    pub(super) fn span(&self) -> usize {
        1 + (0..4).map(|axis| (self.lens[axis] - 1) * self.pitches[axis]).sum::<usize>()
    }

    /// The rows of one channel, and their length.
    pub(super) fn rows(&self) -> [usize; 2] {
        [self.extents[0].planes * self.plane_strides[0] / self.pitches[2], self.pitches[2]]
    }

    pub(super) fn results(&self) -> usize {
        self.lens.iter().product()
    }
}

/// Halves the `positions` of a region of `whole` while its band of `inputs` channels is large beside the `elements` of the arrays.
pub(super) fn within_budget(
    axes: &[Taps; 3],
    whole: [usize; 4],
    (inputs, rows): (usize, Rows),
    mut positions: usize,
    elements: usize,
) -> usize {
    let len = |positions| {
        inputs.saturating_mul(Layout::new(axes, region::cut(whole, positions, 1), rows).channel_stride)
    };
    while positions > 1 && len(positions) > (elements / 2).max(32 << 10) {
        positions /= 2;
    }
    positions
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
        (axes, rows): (&[Taps; 3], Rows),
        region: &Region,
        channels: Range<usize>,
        inputs: usize,
    ) -> Result<Band<'_, T>> {
        let layout = Layout::new(axes, region::lens(region), rows);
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
            self.offsets.clear();
            self.offsets.reserve_exact(inputs * taps(axes));
            self.offsets.extend(indices(sizes).map(|[d, h, w]| along(0, d) + along(1, h) + along(2, w)));
            for before in 0..(inputs - 1) * taps(axes) {
                self.offsets.push(self.offsets[before] + channel_stride);
            }
        }
        let spare_rows = if axes[1].count > 1 { SLACK[1] } else { 0 };
        let len = channels.len() * channel_stride + SLACK[0] + spare_rows * pitches[2];
        let planar =
            if extents[2].planes > 1 { planar_copy(x, &mut self.transfers, T::DTYPE, len)? } else { None };
        let values = self.stage.fill(planar.as_ref().unwrap_or(x), &self.transfers, len)?;
        Ok(Band { values, layout, offsets: &self.offsets })
    }
}

/// Each index of a box, in row-major order.
pub(super) fn indices([a, b, c]: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
    // Nested `flat_map`s compile to a harmless branch on an uninitialised value, which Valgrind reports.
    let mut next = [0; 3];
    (0..a.saturating_mul(b).saturating_mul(c)).map(move |_| {
        let index @ [i, j, k] = next;
        next = match (j + 1 < b, k + 1 < c) {
            (_, true) => [i, j, k + 1],
            (true, false) => [i, j + 1, 0],
            (false, false) => [i + 1, 0, 0],
        };
        index
    })
}
