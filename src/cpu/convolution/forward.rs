//! A plain or transposed convolution: the choice of method, and the blocks of the result that threads share.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use super::band::{Band, Bands, Layout};
use super::epilogue::{Epilogue, Place, Sums, Writer};
use super::method::{self, Method};
use super::phase::{Filter, Phase, taps, work};
use super::region::{self, Region, Regions};
use super::winograd::{self, Group, Winograd};
use super::{blocks, columns, direct};
use crate::backend::{Array, Cpu};
use crate::cpu::linalg::block::{BlockMut, Grid};
use crate::cpu::linalg::gemm::{Gemm, Heap, Plan, Workspace, part_len, pieces};
use crate::cpu::linalg::matrix::Matrix;
use crate::cpu::machine::threads::threads_for;
use crate::dtype::DType;
use crate::error::Result;
use crate::math::Lane;
use crate::storage::{Slice, count};

pub(super) fn run<T: Lane>(
    x: &Array<Cpu>,
    filter: &Filter,
    epilogue: Epilogue<'_, T>,
    dtype: DType,
) -> Result<Array<Cpu>> {
    let [images, _, depth, height, width] = filter.dims(x.dims()[0]);
    let whole = [images, depth, height, width];
    let run = |method, positions| Job { x, filter, epilogue, method, positions, whole }.run(dtype);
    let suits =
        |phase: &Phase| winograd::suits(&phase.axes, whole, filter.inputs, filter.outputs, x.dims()[2]);
    let weights = filter.phases.iter().map(|phase| phase.weights::<T>().len()).sum::<usize>();
    let elements = x.len() + weights + count(&filter.dims(images))?;
    // Integers need exact sums.
    if !T::DOUBLE
        && dtype.is_float()
        && filter.only_phase().is_some_and(suits)
        && let (y, true) = run(Method::Winograd, winograd::positions(filter.inputs, elements))?
    {
        return Ok(y);
    }
    let (method, positions) = method::choose::<T>(filter, images, elements);
    Ok(run(method, positions)?.0)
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
            blocks::fill::<T>(grid, threads, output, &|for_each| {
                let memory = &mut Memory::default();
                Workspace::with(T::DTYPE, |workspace| {
                    for_each(&mut |place, block| {
                        let corner = [place.matrix * grid.dims[0] + place.corner[0], place.corner[1]];
                        if !self.fill(corner, lens, block, memory, workspace)? {
                            all_finite.store(false, Ordering::Relaxed);
                        }
                        Ok(())
                    })
                })
            })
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
        let (plane, mut all_finite) = (height * width, true);
        let mut boxes = region::boxes(images, column..column + columns, [height, width]).peekable();
        if let (Some(phase), Some(region)) = (self.filter.only_phase(), boxes.peek())
            && rows <= self.filter.outputs
            && region::lens(region).iter().product::<usize>() == columns
            && region::lens(region).iter().zip(lens).all(|(&len, most)| len <= most)
            && self.sum_in_place(phase, region, channels.clone(), block, memory, workspace)?
        {
            return Ok(true);
        }
        block.fill_with_zeros();
        if self.epilogue.bias.is_some() && self.filter.has_gaps() {
            (0..rows).for_each(|k| block.row(k).fill(self.epilogue.of_zero((row + k) % all_channels)));
        }
        for whole in boxes {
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
            let sources = groups.start * inputs..groups.end * inputs;
            let band =
                memory.bands.load::<T>(self.x, (&phase.axes, self.method.rows()), region, sources, inputs)?;
            let channels = rows(groups.start).start..rows(groups.end - 1).end;
            if self.method == Method::Columns {
                columns::correlate(&band, &phase.axes, (weights, channels), writer);
                continue;
            }
            let (columns, pitches) = match self.method {
                Method::Packed => (results, [depth * height * width, height * width, width, 1]),
                _ => (band.layout.span(), band.layout.pitches),
            };
            let stride = columns.next_multiple_of(16) | 16;
            let values = memory.sums.slots::<T>(channels.len() * stride)?;
            for (index, sums) in values.chunks_mut(outputs * stride).enumerate() {
                let rows = rows(groups.start + index);
                let sums = &mut BlockMut::new(sums, [rows.len(), columns], stride);
                let weights = &weights[rows.start * terms..rows.end * terms];
                self.multiply(weights, &band.skip(index * inputs), Epilogue::IDLE, sums, workspace)?;
            }
            writer.write(&Sums { values, channels, channel_stride: stride, pitches });
        }
        Ok(())
    }

    /// Writes a block that is one region of one group straight from the registers, if the method can. Says whether it did.
    fn sum_in_place(
        &self,
        phase: &Phase,
        region: &Region,
        channels: Range<usize>,
        block: &mut BlockMut<'_, T>,
        memory: &mut Memory,
        workspace: &mut Workspace<'_>,
    ) -> Result<bool> {
        let layout = Layout::new(&phase.axes, region::lens(region), self.method.rows());
        if !(self.method == Method::Packed
            || matches!(self.method, Method::Direct(_)) && layout.span() == layout.results())
        {
            return Ok(false);
        }
        let (inputs, group) = (self.filter.inputs, channels.start / self.filter.outputs);
        let (sources, terms) = (group * inputs..(group + 1) * inputs, inputs * taps(&phase.axes));
        let band =
            memory.bands.load::<T>(self.x, (&phase.axes, self.method.rows()), region, sources, inputs)?;
        let weights = &phase.weights()[channels.start * terms..channels.end * terms];
        self.multiply(weights, &band, self.epilogue.skip(channels.start), block, workspace)?;
        Ok(true)
    }

    fn multiply(
        &self,
        weights: &[T],
        band: &Band<'_, T>,
        epilogue: Epilogue<'_, T>,
        sums: &mut BlockMut<'_, T>,
        workspace: &mut Workspace<'_>,
    ) -> Result<()> {
        if self.method != Method::Packed {
            direct::correlate(band, weights, epilogue, sums);
            return Ok(());
        }
        let terms = band.offsets.len();
        let weights = Matrix::row_major(Slice::new(weights), sums.dims()[0], terms);
        let finish = &mut |[row, _]: [usize; 2], sums: &mut BlockMut<'_, T>| epilogue.skip(row).apply(sums);
        Gemm::new(Plan::packed::<T>(terms), &weights, band).run(
            [0, 0],
            sums,
            workspace,
            if epilogue.is_idle() { None } else { Some(finish) },
        )
    }
}

/// How many groups of `channels`, in and out, fit the first-level cache with `results` each.
fn together(results: usize, channels: usize) -> usize {
    (4096 / results / channels).max(1)
}
