//! `grid_sample` and its transpose. Both work with the channels innermost, so that a point's neighbours are found once.

use std::ops::Range;

use num_traits::Float;

use super::neighbours::{Axis, Neighbour, Neighbours, POINTS};
use crate::backend::resample::Sampling;
use crate::backend::{Array, Cpu};
use crate::cpu::machine::isa::dispatch;
use crate::cpu::machine::threads::{Cost, Units};
use crate::dtype::with_dtype;
use crate::error::Result;
use crate::math::Lane;
use crate::storage::{Dims, Layout, Output};

/// From this many channels, the loops run along them.
const MANY_CHANNELS: usize = 8;

/// The axes of `[batch, lengths.., channels]`, in the order of a point's coordinates.
fn axes(Layout { dims, strides, .. }: &Layout) -> Vec<Axis> {
    (1..dims.len() - 1).rev().map(|axis| Axis { len: dims[axis], stride: strides[axis] }).collect()
}

fn cost(of: Sampling, axes: usize, channels: usize) -> Cost {
    Cost(of.interpolation.polynomials().len().pow(axes as u32).saturating_mul(channels + 8))
}

/// Moves the channels of a result back to axis 1, and in memory too unless the operand's were innermost.
fn like(operand: &Array<Cpu>, result: Array<Cpu>) -> Result<Array<Cpu>> {
    let last = result.rank() - 1;
    let result = result.move_axis(last, 1);
    if operand.layout.strides[1] == 1 { Ok(result) } else { result.contiguous() }
}

pub(super) fn forward(of: Sampling, &[given, grid]: &[&Array<Cpu>; 2]) -> Result<Array<Cpu>> {
    let (last, channels, grid) = (given.rank() - 1, given.dims()[1], grid.clone().contiguous()?);
    let count = grid.len() / grid.dims()[last];
    let mut x = given.clone().move_axis(1, last);
    // A copy pays only if much of it is read.
    if channels >= MANY_CHANNELS && x.layout.strides[last] != 1 && count >= x.len() / channels / 8 {
        x = x.contiguous()?;
    }
    let dims: Dims = grid.dims()[..last].iter().copied().chain([channels]).collect();
    let units = Units { count, len: channels, work: cost(of, last - 1, channels).of(count) };
    let result = Array::build(x.dtype, &dims, |output| {
        units.fill(output, &|points, output| {
            with_dtype!(x.dtype, T in [F32 F64] => read_points::<T>(of, &x, &grid, points, output));
            Ok(())
        })
    })?;
    like(given, result)
}

fn read_points<T: Lane + Float>(
    of: Sampling,
    x: &Array<Cpu>,
    grid: &Array<Cpu>,
    mut points: Range<usize>,
    output: &mut Output<'_>,
) {
    let (last, axes) = (x.rank() - 1, axes(&x.layout));
    let (values, channels, step) = (x.buffer.as_slice::<T>(), x.dims()[last], x.layout.strides[last]);
    let (coordinates, each) = (
        grid.as_slice::<T>().expect("it was made contiguous"),
        grid.dims()[1..last].iter().product::<usize>(),
    );
    let (mut neighbours, mut writer) = (Neighbours::new(of, &axes), output.writer::<T>());
    while !points.is_empty() {
        let image = points.start / each;
        let end = points.end.min(points.start + POINTS).min((image + 1) * each);
        let neighbours = neighbours.find(&coordinates[points.start * axes.len()..end * axes.len()]);
        let origin = x.layout.offset.wrapping_add_signed(image as isize * x.layout.strides[0]);
        let results = writer.slots((end - points.start) * channels);
        if channels >= MANY_CHANNELS && step == 1 {
            for (point, results) in results.chunks_exact_mut(channels).enumerate() {
                read_pixels(neighbours, point, values, origin, results);
            }
        } else {
            for channel in 0..channels {
                let sums =
                    read_channel(neighbours, values, origin.wrapping_add_signed(channel as isize * step));
                results.chunks_exact_mut(channels).zip(sums).for_each(|(pixel, sum)| pixel[channel] = sum);
            }
        }
        points.start = end;
    }
}

/// One channel at all the points. A weight of zero leaves out its element, which may be NaN.
fn read_channel<T: Lane>(neighbours: &[Neighbour<T>], values: &[T], origin: usize) -> [T; POINTS] {
    let (zero, last) = (T::default(), values.len().checked_sub(1).expect("the operand is not empty"));
    dispatch!(_ => {
        let (mut sums, mut elements) = ([zero; POINTS], [zero; POINTS]);
        for Neighbour { offsets, weights } in neighbours {
            // Every offset is in range. The `min` only spares a branch for each.
            for (element, &offset) in elements.iter_mut().zip(offsets) {
                *element = values[origin.wrapping_add_signed(offset).min(last)];
            }
            for point in 0..POINTS {
                sums[point] += if weights[point] == zero { zero } else { weights[point] * elements[point] };
            }
        }
        sums
    })
}

/// All the channels at one point.
fn read_pixels<T: Lane>(
    neighbours: &[Neighbour<T>],
    point: usize,
    values: &[T],
    origin: usize,
    results: &mut [T],
) {
    dispatch!(_ => {
        results.fill(T::default());
        for Neighbour { offsets, weights } in neighbours {
            add_scaled(results, &values[origin.wrapping_add_signed(offsets[point])..], weights[point]);
        }
    });
}

#[inline(always)]
fn add_scaled<T: Lane>(totals: &mut [T], values: &[T], weight: T) {
    if weight != T::default() {
        totals.iter_mut().zip(values).for_each(|(total, &value)| *total += weight * value);
    }
}

/// Each image is one thread's, and takes its points in order.
pub(super) fn backward(
    of: Sampling,
    lengths: [usize; 3],
    &[given, grid]: &[&Array<Cpu>; 2],
) -> Result<Array<Cpu>> {
    let (last, count, channels) = (given.rank() - 1, given.dims()[0], given.dims()[1]);
    let (y, grid) = (given.clone().move_axis(1, last).contiguous()?, grid.clone().contiguous()?);
    let dims: Dims =
        [count].into_iter().chain(lengths[..last - 1].iter().copied()).chain([channels]).collect();
    let result = Array::build(y.dtype, &dims, |output| {
        let (axes, len) = (axes(&Layout::row_major(&dims, 0)), output.remaining() / count);
        let work = cost(of, axes.len(), channels).of(y.len() / channels);
        Units { count, len, work }.fill(output, &|images, output| {
            with_dtype!(y.dtype, T in [F32 F64] => for image in images {
                let [y, grid] = [&y, &grid].map(|x| {
                    &x.as_slice::<T>().expect("it was made contiguous")[image * (x.len() / count)..][..x.len() / count]
                });
                spread(of, &axes, [y, grid], channels, output.writer().slots(len));
            });
            Ok(())
        })
    })?;
    like(given, result)
}

fn spread<T: Lane + Float>(
    of: Sampling,
    axes: &[Axis],
    [y, grid]: [&[T]; 2],
    channels: usize,
    image: &mut [T],
) {
    let mut neighbours = Neighbours::new(of, axes);
    image.fill(T::default());
    for (points, y) in grid.chunks(POINTS * axes.len()).zip(y.chunks(POINTS * channels)) {
        let neighbours = neighbours.find(points);
        dispatch!(_ => {
            for (point, pixel) in y.chunks_exact(channels).enumerate() {
                // A point that the loss does not use adds nothing, even if it is NaN.
                if pixel.iter().all(|&value| value == T::default()) {
                    continue;
                }
                for Neighbour { offsets, weights } in neighbours {
                    add_scaled(&mut image[offsets[point] as usize..], pixel, weights[point]);
                }
            }
        });
    }
}
