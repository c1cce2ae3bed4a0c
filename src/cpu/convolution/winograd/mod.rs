//! Winograd's minimal filtering for 3x3 windows in `f32`: 36 multiplications for a tile of 4x4 results, in place of 144.
//!
//! Tiles and windows are transformed, and each of the 36 points is then one matrix product over the channels. An infinity or
//! NaN would spread over its whole tile, so callers start again without this method if any result is not finite.

mod tiles;
mod transforms;

use std::ops::Range;

pub(super) use self::tiles::SIDE;
use self::tiles::{Matrices, POINTS, Tiles, counts};
use self::transforms::{Input, Output, Weight, apply};
use super::epilogue::Sums;
use super::phase::Taps;
use super::region::{self, Region};
use super::stage::Stage;
use crate::backend::{Array, Cpu};
use crate::cpu::linalg::block::BlockMut;
use crate::cpu::linalg::gemm::{Gemm, Heap, Plan, Workspace, carve, pieces};
use crate::cpu::linalg::matrix::Matrix;
use crate::cpu::traversal::strided;
use crate::error::Result;
use crate::storage::Slice;
use crate::storage::nest::Axis;

/// About the most results in a region, if the operands and the result have `elements` in all.
///
/// Each region transforms the weights anew, since all of them would take four times their room. So regions are as large as the
/// cache allows, while their scratch memory stays below that of the arrays.
pub(super) fn positions(inputs: usize, elements: usize) -> usize {
    let [depth, breadth] = blocks(inputs, usize::MAX);
    let per_tile = POINTS * (inputs + breadth) + 20 * depth;
    (elements.saturating_sub((POINTS + 4) * depth * breadth) / per_tile).clamp(14, 56) * SIDE * SIDE
}

/// The channels in and out that are multiplied at a time. Their transformed windows take up to 600 kB.
fn blocks(inputs: usize, outputs: usize) -> [usize; 2] {
    [if inputs > 128 { 128 } else { inputs.min(64) }, outputs.min(32).next_multiple_of(16)]
}

/// The channels, in and out, whose gradient by the weight is summed at a time.
pub(super) const BREADTH: usize = 64;

/// Whether this method is the faster one for a group of `inputs` and `outputs` channels, over a batch with these lengths.
pub(super) fn suits(axes: &[Taps; 3], lens: [usize; 4], inputs: usize, outputs: usize, depth: usize) -> bool {
    let is_plain = |axis: &Taps, size| axis.size == size && [axis.step, axis.stride, axis.dilation] == [1; 3];
    let is_flat = depth == 1 && lens[1] == 1 && axes[0].size == 1 && axes[0].origin == 0;
    // In multiply-adds of 16 lanes. The transforms of a tile take about 300 of them, and those of a window 200.
    let [tiles, results] =
        [counts(lens).iter().product::<usize>(), lens.iter().product()].map(|len| len as f64);
    let (pairs, [across_inputs, across_outputs]) =
        (inputs as f64, [inputs, outputs].map(|len| len.div_ceil(16) as f64));
    let cost =
        pairs * across_outputs * (36.0 * tiles + 200.0) + 300.0 * tiles * (across_inputs + across_outputs);
    let is_faster = 1.1 * cost < results * 9.0 * pairs * outputs as f64 / 16.0;
    is_flat && is_plain(&axes[1], 3) && is_plain(&axes[2], 3) && inputs >= 16 && is_faster
}

/// The memory of the transforms, which is kept from one region to the next.
#[derive(Default)]
pub(super) struct Winograd {
    stages: [Stage; 2],
    memory: Heap,
}

/// One group of channels of the input.
pub(super) struct Group<'a> {
    pub(super) x: &'a Array<Cpu>,
    pub(super) axes: &'a [Taps; 3],
    pub(super) channels: Range<usize>,
}

impl<'a> Group<'a> {
    fn tiles(&self, region: &'a Region, channels: Range<usize>) -> Tiles<'a> {
        Tiles { x: self.x, origin: [self.axes[1].origin, self.axes[2].origin], region, channels }
    }
}

/// `C = A * B`, or `C += A * B`, for the matrix of `sums` at `point`.
fn multiply(
    [a, b]: [Matrix<'_>; 2],
    (sums, shape, point): (&mut [f32], Matrices, usize),
    accumulate: bool,
    workspace: &mut Workspace<'_>,
) -> Result<()> {
    let c = &mut BlockMut::new(&mut sums[point * shape.stride()..], [a.rows, b.columns], shape.width);
    let product = Gemm { beta: accumulate.into(), ..Gemm::new(Plan::packed::<f32>(a.columns), &a, &b) };
    product.run([0, 0], c, workspace, None)
}

/// Copies a matrix of `rows` by `columns`, with these strides between rows, to its transpose.
fn transpose(source: &[f32], [rows, columns]: [usize; 2], target: &mut [f32], [from, to]: [usize; 2]) {
    let axes = [
        Axis { len: columns, strides: [1, to as isize, 0] },
        Axis { len: rows, strides: [from as isize, 1, 0] },
    ];
    strided::copy(Slice::new(source), target, &axes, [0; 3]);
}

impl Winograd {
    /// Shows `write` the sums of the channels `outputs` over `region`. `weights` has a row for each channel of the result.
    pub(super) fn convolve(
        &mut self,
        group: &Group<'_>,
        region: &Region,
        (weights, outputs): (&[f32], Range<usize>),
        workspace: &mut Workspace<'_>,
        write: &mut dyn FnMut(&Sums<'_, f32>),
    ) -> Result<()> {
        /// The input channels whose windows are transposed at a time.
        const FEW: usize = 16;
        let [images, down, across] = counts(region::lens(region));
        let (inputs, tiles) = (group.channels.len(), images * down * across);
        let [depth, breadth] = blocks(inputs, outputs.len());
        let (part, all_sums) = (Matrices::new(tiles, depth).len(), Matrices::new(tiles, breadth));
        // Each row of tiles is `SIDE` rows of results, and each result has `breadth` channels.
        let (line, results) = (SIDE * SIDE * across, SIDE * SIDE * tiles);
        let windows_len = Matrices::new(depth, breadth).len().max((results | 16) * breadth);
        let lens = [part * inputs.div_ceil(depth), windows_len, all_sums.len(), breadth * line.max(9 * FEW)];
        let [transformed, windows, sums, spare] = carve(self.memory.slots::<f32>(lens.iter().sum())?, lens);
        for (channels, target) in pieces(group.channels.clone(), depth).zip(transformed.chunks_mut(part)) {
            group.tiles(region, channels).transform::<6, Input>(&mut self.stages[0], target)?;
        }
        for channels in pieces(outputs, breadth) {
            let of_sums @ Matrices { width, .. } = Matrices::new(tiles, channels.len());
            for (terms, transformed) in pieces(0..inputs, depth).zip(transformed.chunks(part)) {
                let (of_tiles, of_windows) =
                    (Matrices::new(tiles, terms.len()), Matrices::new(terms.len(), width));
                for few in pieces(terms.clone(), FEW) {
                    let rows = &weights[9 * (channels.start * inputs + few.start)..];
                    transpose(rows, [channels.len(), 9 * few.len()], spare, [9 * inputs, width]);
                    let target = (&mut windows[(few.start - terms.start) * width..], of_windows.strides());
                    apply::<3, 6, Weight>([few.len(), width], (spare, [3 * width, width, 9 * width]), target);
                }
                for point in 0..POINTS {
                    let a = of_tiles.get(transformed, point).with_columns(0..terms.len());
                    multiply(
                        [a, of_windows.get(windows, point)],
                        (sums, of_sums, point),
                        terms.start > 0,
                        workspace,
                    )?;
                }
            }
            // The windows are no longer needed, so their memory takes the results.
            for row in 0..images * down {
                let source = (&sums[row * across * width..], of_sums.strides());
                apply::<6, 4, Output>(
                    [across, width],
                    source,
                    (spare, [SIDE * across * width, width, SIDE * width]),
                );
                transpose(spare, [line, width], &mut windows[row * line..], [width, results | 16]);
            }
            let pitches = [down * line, 0, SIDE * across, 1];
            write(&Sums { values: windows, channels, channel_stride: results | 16, pitches });
        }
        Ok(())
    }

    /// Writes the gradient by the weights, summed over `regions`, from the channels `outputs` of the result's gradient `y`.
    ///
    /// `gradient` has a row for each tap of each of the group's channels, and a column for each of `outputs`.
    pub(super) fn by_weight(
        &mut self,
        group: &Group<'_>,
        regions: impl Iterator<Item = Region> + Clone,
        (y, outputs): (&Array<Cpu>, Range<usize>),
        workspace: &mut Workspace<'_>,
        gradient: &mut [f32],
    ) -> Result<()> {
        let tiles =
            regions.clone().map(|region| counts(region::lens(&region)).iter().product()).max().unwrap_or(0);
        let (inputs, stride) = (group.channels.len(), outputs.len());
        for channels in pieces(outputs.clone(), BREADTH) {
            let of_sums @ Matrices { width, .. } = Matrices::new(inputs, channels.len());
            let lens = [
                Matrices::new(tiles, inputs).len(),
                Matrices::new(tiles, width).len(),
                of_sums.len(),
                9 * width,
            ];
            let [of_x, of_y, sums, window] = carve(self.memory.slots::<f32>(lens.iter().sum())?, lens);
            for (index, region) in regions.clone().enumerate() {
                let x = group.tiles(&region, group.channels.clone());
                let y = Tiles { x: y, origin: [0, 0], region: &region, channels: channels.clone() };
                x.transform::<6, Input>(&mut self.stages[0], of_x)?;
                y.transform::<4, Output>(&mut self.stages[1], of_y)?;
                for point in 0..POINTS {
                    let a = x.matrices().get(of_x, point).with_columns(0..inputs).transposed();
                    multiply(
                        [a, y.matrices().get(of_y, point)],
                        (sums, of_sums, point),
                        index > 0,
                        workspace,
                    )?;
                }
            }
            for (input, rows) in gradient.chunks_mut(9 * stride).enumerate() {
                apply::<6, 3, Weight>(
                    [1, width],
                    (&sums[input * width..], of_sums.strides()),
                    (window, [3 * width, width, 0]),
                );
                for (row, tap) in rows.chunks_mut(stride).zip(window.chunks(width)) {
                    row[channels.start - outputs.start..][..channels.len()]
                        .copy_from_slice(&tap[..channels.len()]);
                }
            }
        }
        Ok(())
    }
}
