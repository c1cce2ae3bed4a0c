//! A plain or transposed convolution: the choice of method, and the blocks of the result that threads share.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use super::band::{Bands, Layout};
use super::direct::{self, TILE};
use super::epilogue::{Epilogue, Place, Sums, Writer};
use super::phase::{Filter, Phase, taps, work};
use super::region::{self, Region, Regions, pieces};
use super::winograd::{self, Group, Winograd, knob};
use crate::backend::{Array, Cpu};
use crate::cpu::linalg::block::{self, BlockMut, Grid};
use crate::cpu::linalg::gemm::{Gemm, Heap, Plan, Workspace, part_len};
use crate::cpu::linalg::matrix::Matrix;
use crate::cpu::machine::threads::threads_for;
use crate::cpu::traversal::convert;
use crate::dtype::{DType, Element, with_dtype};
use crate::error::Result;
use crate::math::Lane;
use crate::storage::{Output, Scratch, Slice};

/// It follows from the shapes alone, so that the order of each sum is the same on any number of threads.
#[derive(Clone, Copy, PartialEq)]
enum Method {
    /// Loops over a band where it lies.
    Direct,
    /// The matrix product, which packs the band's patches.
    Packed,
    Winograd,
}

pub(super) fn run<T: Lane>(
    x: &Array<Cpu>,
    filter: &Filter,
    epilogue: Epilogue<'_, T>,
    dtype: DType,
) -> Result<Array<Cpu>> {
    let [images, _, depth, height, width] = filter.dims(x.dims()[0]);
    let whole = [images, depth, height, width];
    let suits =
        |phase: &Phase| winograd::suits(&phase.axes, whole, filter.inputs, filter.outputs, x.dims()[2]);
    // Integers need exact sums.
    if !T::DOUBLE && dtype.is_float() && filter.only_phase().is_some_and(suits) {
        let positions = knob("T", 56) * winograd::SIDE * winograd::SIDE;
        let job = Job { x, filter, epilogue, method: Method::Winograd, positions, whole };
        if let (y, true) = job.run(dtype)? {
            return Ok(y);
        }
    }
    let (method, positions) =
        filter.phases.first().map_or((Method::Direct, 4096), |phase| choose::<T>(filter, phase, images));
    // A region has this many results of each phase.
    let steps = filter.phases.iter().take(1).flat_map(|phase| phase.axes.map(|axis| axis.step));
    let positions = steps.fold(positions, usize::saturating_mul).min(positions.max(1 << 16));
    Ok(Job { x, filter, epilogue, method, positions, whole }.run(dtype)?.0)
}

/// The faster of the methods that take any window, and the results in its regions.
fn choose<T: Lane>(filter: &Filter, phase: &Phase, images: usize) -> (Method, usize) {
    let whole = [images, phase.axes[0].count, phase.axes[1].count, phase.axes[2].count];
    let planes: usize = phase.axes.iter().map(|axis| axis.stride.min(axis.size)).product();
    // A band and its sums share a part of the second-level cache.
    let positions = ((knob("B", 256) << 10) / size_of::<T>() / (filter.inputs * planes + filter.outputs))
        .clamp(knob("MINP", 256), 8192);
    let layout = Layout::new(&phase.axes, region::cut(whole, positions, 1));
    // In multiply-adds of one lane for each term. Packing a register takes about as long as four of those.
    let (lanes, row) = (direct::tile_len::<T>(1) / 8, layout.lens[3]);
    let direct = layout.span().next_multiple_of(direct::tile_len::<T>(filter.outputs)) * filter.outputs;
    let packing = 4 * layout.results() / row * row.next_multiple_of(lanes);
    let packed = layout.results().next_multiple_of(lanes) * filter.outputs + packing;
    let is_direct = match knob("M", 0) {
        1 => true,
        2 => false,
        _ => direct <= packed || filter.outputs * filter.inputs <= 2,
    };
    (if is_direct { Method::Direct } else { Method::Packed }, positions)
}

struct Job<'a, T> {
    x: &'a Array<Cpu>,
    filter: &'a Filter,
    epilogue: Epilogue<'a, T>,
    method: Method,
    /// About the most results in a region, for each channel.
    positions: usize,
    /// The lengths of the batch and of the result's spatial axes.
    whole: [usize; 4],
}

/// What a thread keeps from one block to the next.
#[derive(Default)]
struct Memory {
    bands: Bands,
    sums: Heap,
    winograd: Winograd,
}

impl<T: Lane> Job<'_, T> {
    /// Also says whether all the sums were finite.
    fn run(&self, dtype: DType) -> Result<(Array<Cpu>, bool)> {
        let (dims, all_finite) = (self.filter.dims(self.whole[0]), AtomicBool::new(true));
        let y = Array::build(dtype, &dims, |output| {
            let most_taps = self.filter.phases.iter().map(|phase| taps(&phase.axes)).max().unwrap_or(0);
            let threads = threads_for(work::<T>(&dims, self.filter.inputs * most_taps));
            let (grid, lens) = self.grid(threads);
            let fill = |memory: &mut Memory,
                        place: block::Place,
                        block: &mut BlockMut<'_, T>,
                        workspace: &mut Workspace<'_>| {
                let corner = [place.matrix * grid.dims[0] + place.corner[0], place.corner[1]];
                let is_finite = self.fill(corner, lens, block, memory, workspace)?;
                if !is_finite {
                    all_finite.store(false, Ordering::Relaxed);
                }
                Ok(())
            };
            if dtype == T::DTYPE {
                return grid.fill::<T>(output, threads, &|blocks| {
                    let memory = &mut Memory::default();
                    Workspace::with(T::DTYPE, |workspace| {
                        blocks.try_for_each(&mut |place, block| fill(memory, place, block, workspace))
                    })
                });
            }
            with_dtype!(dtype.carrier(), U in [U8 U16 U32 U64] => converted::<T, U>(grid, threads, output, &fill))
        })?;
        Ok((y, all_finite.into_inner()))
    }

    /// The blocks, in which each channel of each image is a row; and the lengths of their regions.
    fn grid(&self, threads: usize) -> (Grid, [usize; 4]) {
        let (&Filter { groups, inputs, outputs, .. }, whole) = (self.filter, self.whole);
        let (channels, plane) = (groups * outputs, whole[1] * whole[2] * whole[3]);
        let unit = if self.method == Method::Winograd { winograd::SIDE } else { 1 };
        let mut lens = region::cut(whole, self.positions, unit);
        let regions = |lens| Regions { whole: whole.map(|len| 0..len), lens }.len();
        // Smaller regions read the weights more often, and fewer channels read the input more often.
        let has_share = |blocks: usize| blocks >= 4 * threads || blocks.is_multiple_of(threads);
        let mut rows = outputs;
        if !has_share(regions(lens) * if lens[0] > 1 { 1 } else { groups }) {
            let share = (whole[0] * plane).div_ceil(regions(lens).next_multiple_of(threads));
            if share >= outputs || lens[0] > 1 {
                lens = region::cut(whole, share.min(lens.iter().product::<usize>() - 1), unit);
            } else {
                rows = part_len(outputs, outputs.div_ceil(threads), 16).min(outputs);
            }
        }
        // Regions are cut from the blocks, so a block holds whole rows unless there is only one.
        let columns = if plane == whole[3] { lens[3] } else { lens[1] * lens[2] * whole[3] };
        let (count, height) = if lens[0] > 1 {
            (1, lens[0] * channels)
        } else if rows < outputs {
            (whole[0] * groups, rows)
        } else {
            (whole[0], outputs * together(columns, inputs + outputs))
        };
        (Grid { count, dims: [whole[0] * channels / count, plane], block: [height, columns] }, lens)
    }

    /// Writes the block whose first element is at `corner`, and says whether its sums were finite.
    fn fill(
        &self,
        [row, column]: [usize; 2],
        lens: [usize; 4],
        block: &mut BlockMut<'_, T>,
        memory: &mut Memory,
        workspace: &mut Workspace<'_>,
    ) -> Result<bool> {
        let ([rows, columns], [_, _, height, width]) = (block.dims(), self.whole);
        let all_channels = self.filter.groups * self.filter.outputs;
        let images = row / all_channels..(row + rows).div_ceil(all_channels);
        let channels = row % all_channels..row % all_channels + rows.min(all_channels);
        block.fill_with_zeros();
        if self.epilogue.bias.is_some() && self.filter.has_gaps() {
            (0..rows).for_each(|k| block.row(k).fill(self.epilogue.of_zero((row + k) % all_channels)));
        }
        let (mut start, mut all_finite) = (column, true);
        while start < column + columns {
            // The largest box that starts here.
            let (left, plane) = (column + columns - start, height * width);
            let [d, h, w] = [start / plane, start % plane / width, start % width];
            let whole = if [h, w] == [0, 0] && left >= plane {
                [images.clone(), d..d + left / plane, 0..height, 0..width]
            } else if w == 0 && left >= width {
                [images.clone(), d..d + 1, h..height.min(h + left / width), 0..width]
            } else {
                [images.clone(), d..d + 1, h..h + 1, w..width.min(w + left)]
            };
            start += whole[1].len() * whole[2].len() * whole[3].len();
            let regions = Regions { whole, lens };
            for part in (0..regions.len()).map(|index| regions.get(index)) {
                for phase in &self.filter.phases {
                    let [d, h, w] = [0, 1, 2].map(|axis| phase.axes[axis].within(&part[axis + 1]));
                    let region = [part[0].clone(), d, h, w];
                    if region.iter().any(Range::is_empty) {
                        continue;
                    }
                    let position =
                        |axis: usize| phase.axes[axis].first + region[axis + 1].start * phase.axes[axis].step;
                    let place = Place {
                        lens: region::lens(&region),
                        row: (region[0].start * all_channels) as isize - row as isize,
                        rows_per_image: all_channels,
                        column: position(0) * plane + position(1) * width + position(2) - column,
                        steps: [(0, plane), (1, width), (2, 1)]
                            .map(|(axis, len)| phase.axes[axis].step.wrapping_mul(len)),
                    };
                    let writer =
                        &mut Writer { block, epilogue: self.epilogue, place, all_finite: &mut all_finite };
                    self.sum(phase, &region, channels.clone(), writer, memory, workspace)?;
                }
            }
        }
        Ok(all_finite)
    }

    /// Computes `channels` of the result over a region. They are whole groups, or a part of one.
    fn sum(
        &self,
        phase: &Phase,
        region: &Region,
        channels: Range<usize>,
        writer: &mut Writer<'_, '_, T>,
        memory: &mut Memory,
        workspace: &mut Workspace<'_>,
    ) -> Result<()> {
        let (&Filter { inputs, outputs, .. }, weights) = (self.filter, phase.weights::<T>());
        let groups = channels.start / outputs..channels.end.div_ceil(outputs);
        let rows =
            |group: usize| channels.start.max(group * outputs)..channels.end.min((group + 1) * outputs);
        if self.method == Method::Winograd {
            return groups.into_iter().try_for_each(|index| {
                let group =
                    Group { x: self.x, axes: &phase.axes, channels: index * inputs..(index + 1) * inputs };
                let weights = (Slice::new(weights).get(), rows(index));
                memory.winograd.convolve(&group, region, weights, workspace, &mut |sums| {
                    let &Sums { channel_stride, pitches, .. } = sums;
                    let (values, channels) = (Slice::new(sums.values).get(), sums.channels.clone());
                    writer.write(&Sums { values, channels, channel_stride, pitches });
                })
            });
        }
        let lens @ [_, depth, height, width] = region::lens(region);
        let (results, terms) = (lens.iter().product(), inputs * taps(&phase.axes));
        for groups in pieces(groups, together(results, inputs + outputs)) {
            let band = memory.bands.load::<T>(
                self.x,
                &phase.axes,
                region,
                groups.start * inputs..groups.end * inputs,
                inputs,
            )?;
            let (stride, pitches) = match self.method {
                Method::Direct => (band.layout.span().next_multiple_of(TILE) + 16, band.layout.pitches),
                _ => (results.next_multiple_of(16) | 16, [depth * height * width, height * width, width, 1]),
            };
            let channels = rows(groups.start).start..rows(groups.end - 1).end;
            let values = memory.sums.slots::<T>(channels.len() * stride)?;
            for (index, sums) in values.chunks_mut(outputs * stride).enumerate() {
                let (band, rows) = (band.skip(index * inputs), rows(groups.start + index));
                let weights = &weights[rows.start * terms..rows.end * terms];
                if self.method == Method::Direct {
                    direct::correlate(&band, weights, sums, stride);
                } else {
                    let weights = Matrix::row_major(Slice::new(weights), rows.len(), terms);
                    let sums = &mut BlockMut::new(sums, [rows.len(), results], stride);
                    Gemm::new(Plan::packed::<T>(terms), &weights, &band).run(
                        [0, 0],
                        sums,
                        workspace,
                        None,
                    )?;
                }
            }
            writer.write(&Sums { values, channels, channel_stride: stride, pitches });
        }
        Ok(())
    }
}

/// How many groups of `channels`, in and out, fit the first-level cache with `results` each.
fn together(results: usize, channels: usize) -> usize {
    (4096 / results / channels).max(1)
}

type Fill<'a, T> =
    dyn Fn(&mut Memory, block::Place, &mut BlockMut<'_, T>, &mut Workspace<'_>) -> Result<()> + Sync + 'a;

/// Fills each block in scratch memory, and converts it to the output's dtype, whose carrier is `U`.
fn converted<T: Lane, U: Element + Copy>(
    grid: Grid,
    threads: usize,
    output: &mut Output<'_>,
    fill: &Fill<'_, T>,
) -> Result<()> {
    let dtype = output.dtype();
    grid.fill::<U>(output, threads, &|blocks| {
        let (memory, mut wide) = (&mut Memory::default(), Heap::default());
        let (whole_numbers, narrow) = (&mut Scratch::new(DType::I64), &mut Scratch::new(dtype));
        Workspace::with(T::DTYPE, |workspace| {
            blocks.try_for_each(&mut |place, block| {
                let dims @ [rows, columns] = block.dims();
                let mut sums = wide.slots::<T>(rows * columns)?;
                fill(memory, place, &mut BlockMut::new(sums, dims, columns), workspace)?;
                block.fill_with_zeros();
                block.for_each_run(|run| {
                    for run in run.chunks_mut(Scratch::BYTES / size_of::<i64>()) {
                        let mut values =
                            Slice::new(sums.split_off_mut(..run.len()).expect("the shapes are equal"));
                        // A float saturates as it becomes a narrow integer, but a wide integer wraps.
                        if dtype.is_integer() {
                            values =
                                whole_numbers.refill(run.len(), |output| convert::append(values, output));
                        }
                        run.copy_from_slice(
                            narrow.refill(run.len(), |output| convert::append(values, output)).get(),
                        );
                    }
                });
                Ok(())
            })
        })
    })
}
