//! `grid_sample` and its transpose. Both work with the channels innermost, so that a point's neighbours are found once.

use std::ops::Range;

use num_traits::Float;

use super::neighbours::{Axis, Neighbour, Neighbours, POINTS};
use super::registers::{LANES, lanes, load_padded};
use crate::backend::resample::Sampling;
use crate::backend::{Array, Cpu};
use crate::cpu::machine::isa::dispatch;
use crate::cpu::machine::threads::{Cost, Units};
use crate::dtype::with_dtype;
use crate::error::Result;
use crate::math::{Lane, Native, Register, Vector};
use crate::storage::{Dims, Layout, Output};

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
    if channels > 1 && x.layout.strides[last] != 1 && count >= x.len() / channels / 8 {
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
    let mut results = vec![T::default(); POINTS.min(points.len()) * channels + LANES];
    while !points.is_empty() {
        let image = points.start / each;
        let end = points.end.min(points.start + POINTS).min((image + 1) * each);
        let neighbours = neighbours.find(&coordinates[points.start * axes.len()..end * axes.len()]);
        let origin = x.layout.offset.wrapping_add_signed(image as isize * x.layout.strides[0]);
        let count = end - points.start;
        if channels > 1 && step == 1 {
            read_pixels(neighbours, values, origin, [count, channels], &mut results);
        } else {
            for channel in 0..channels {
                let sums =
                    read_channel(neighbours, values, origin.wrapping_add_signed(channel as isize * step));
                results.chunks_exact_mut(channels).zip(sums).for_each(|(pixel, sum)| pixel[channel] = sum);
            }
        }
        writer.extend_from_slice(&results[..count * channels]);
        points.start = end;
    }
}

/// One channel at all the points. A weight of zero leaves out its element, which may be NaN.
fn read_channel<T: Lane>(neighbours: &[Neighbour<T>], values: &[T], origin: usize) -> [T; POINTS] {
    let mut sums = [T::default(); POINTS];
    for Neighbour { offsets, weights } in neighbours {
        for ((sum, &offset), &weight) in sums.iter_mut().zip(offsets).zip(weights) {
            if weight != T::default() {
                *sum += weight * values[origin.wrapping_add_signed(offset)];
            }
        }
    }
    sums
}

/// As [`read_channel`], with a lane for each channel. What the spare lanes store is overwritten by the next point.
#[inline(never)]
fn read_pixels<T: Lane>(
    neighbours: &[Neighbour<T>],
    values: &[T],
    origin: usize,
    [count, channels]: [usize; 2],
    results: &mut [T],
) {
    dispatch!(isa => {
        let (zero, lanes) = (Native::<T, _>::filled(isa, T::default()), lanes::<T, _>(isa));
        let (neighbours, values, origin, channels, results) = (neighbours, values, origin, channels, results);
        for point in 0..count.min(POINTS) {
            let mut first = 0;
            while first < channels {
                let mut sum = zero;
                for Neighbour { offsets, weights } in neighbours {
                    if weights[point] != T::default() {
                        let elements = load_padded(isa, values, (origin + first).wrapping_add_signed(offsets[point]));
                        sum = sum + zero.splat(weights[point]) * elements;
                    }
                }
                sum.store(&mut results[point * channels + first..][..lanes]);
                first += lanes;
            }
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
