//! The gradient of a max pool, and its transpose. Both find each window's winner again, so the forward pass saves no indices.

use std::ops::Range;

use super::planes::{Planes, read, scratch};
use super::slide::Slide;
use crate::backend::window::WindowAxes;
use crate::backend::{Array, Cpu};
use crate::cpu::machine::isa::dispatch;
use crate::cpu::machine::threads::{Cost, Units};
use crate::cpu::traversal::convert;
use crate::dtype::DType;
use crate::error::Result;
use crate::math::{Isa, Lane, Native, Register, Vector};
use crate::storage::{Output, Slice};

/// The most lanes in a register.
const WIDEST: usize = 16;

/// The windows of a plane. A row is those that differ only along the last axis.
struct Windows {
    slides: [Slide; 3],
    inner: usize,
    /// The elements between neighbours along each axis of the input.
    pitches: [usize; 3],
    /// The windows of a row that are searched together, with a lane at every element that they start among.
    dense: Range<usize>,
}

/// The taps of a window that fall on the input: the position of the first, and a count and a step for each axis.
#[derive(Clone, Copy)]
struct Taps {
    first: usize,
    axes: [(usize, usize); 3],
}

impl Taps {
    /// Visits each tap's distance from the first, in row-major order.
    #[inline(always)]
    fn for_each(&self, mut visit: impl FnMut(usize)) {
        let [depth, height, width] = self.axes;
        for z in 0..depth.0 {
            for y in 0..height.0 {
                for x in 0..width.0 {
                    visit(z * depth.1 + y * height.1 + x * width.1);
                }
            }
        }
    }

    /// Finds the winners of the `len` windows that start at consecutive elements. Each is stored in the bits of a float, as its
    /// distance from its window's first tap. `found` has room for whole registers.
    #[inline(always)]
    fn search<T: Lane, I: Isa>(&self, isa: I, x: &[T], len: usize, found: &mut [T]) {
        let (lanes, reach) =
            (Native::<T, I>::LEN, self.axes.iter().map(|(count, step)| (count - 1) * step).sum::<usize>());
        for at in (0..len).step_by(lanes) {
            let x = &x[self.first + at..];
            // A lone window would use one lane, and the last windows have no room for a register.
            if (len == 1 && self.axes[2].0 >= WIDEST) || reach + lanes > x.len() {
                (0..lanes.min(len - at)).for_each(|lane| found[at + lane] = self.search_one(&x[lane..]));
                continue;
            }
            let mut best = Native::<T, I>::load(isa, &x[..lanes]);
            let mut place = best.bit_pattern(0);
            self.for_each(
                #[inline(always)]
                |distance| {
                    let value = Native::<T, I>::load(isa, &x[distance..distance + lanes]);
                    let loses = !best.lt(value) & value.ordered(value);
                    (best, place) =
                        (best.when(loses, value), place.when(loses, value.bit_pattern(distance as u64)));
                },
            );
            place.store(&mut found[at..at + lanes]);
        }
    }

    #[inline(never)]
    fn search_one<T: Lane>(&self, x: &[T]) -> T {
        let ([depth, height, (count, step)], mut best, mut place) = (self.axes, x[0], 0);
        let (runs, len) = if step == 1 { ((1, 0), count) } else { ((count, step), 1) };
        Self { axes: [depth, height, runs], ..*self }.for_each(|start| {
            for (number, part) in x[start..start + len].chunks(WIDEST).enumerate() {
                // Most parts of a long window hold no winner, and this test vectorises.
                if part
                    .as_array::<WIDEST>()
                    .is_some_and(|part| part.iter().fold(true, |all, &value| all & (value <= best)))
                {
                    continue;
                }
                for (at, &value) in part.iter().enumerate() {
                    if value > best || value.widen().is_nan() {
                        (best, place) = (value, start + number * WIDEST + at);
                    }
                }
            }
        });
        T::with_bits(place as u64)
    }
}

impl Windows {
    fn new(axes: &WindowAxes, inner: usize) -> Self {
        let slides @ [_, height, width] = axes.map(Slide::of);
        let pitches = [height.input * width.input * inner, width.input * inner, inner];
        let is_dense = width.stride == 1 || width.stride.saturating_mul(inner) < WIDEST;
        Self { slides, inner, pitches, dense: if is_dense { width.interior() } else { 0..0 } }
    }

    fn plane_len(&self) -> usize {
        self.slides[0].input * self.pitches[0]
    }

    fn row_len(&self) -> usize {
        self.slides[2].output * self.inner
    }

    /// The dtype to compute in, whose bits must also hold a distance within a plane.
    fn dtype(&self, x: &Array<Cpu>) -> DType {
        if u32::try_from(self.plane_len()).is_ok() { x.dtype.working() } else { DType::F64 }
    }

    /// Sets the position in the plane of each winner of a row, or `usize::MAX` if there is none. `x` starts with the plane.
    fn find<T: Lane>(&self, x: &[T], [z, y]: [usize; 2], found: &mut Vec<T>, winners: &mut [usize]) {
        let Self { slides: [_, _, width], inner, .. } = *self;
        let along = |axis: usize, window| {
            let ((position, count), pitch) = (self.slides[axis].taps(window), self.pitches[axis]);
            (position * pitch, (count, if count > 1 { self.slides[axis].dilation * pitch } else { 0 }))
        };
        let ((front, depth), (top, height), found) =
            (along(0, z), along(1, y), scratch(found, self.pitches[1] + WIDEST));
        dispatch!(isa => {
            let mut window = 0;
            while window < width.output {
                let end = if self.dense.contains(&window) { self.dense.end } else { window + 1 };
                let (winners, (left, across)) = (&mut winners[window * inner..end * inner], along(2, window));
                let (taps, len) = (Taps { first: front + top + left, axes: [depth, height, across] }, winners.len());
                let apart = if end - window > 1 { width.stride * inner } else { inner };
                let span = (end - window - 1) * apart + inner;
                window = end;
                if depth.0 == 0 || height.0 == 0 || across.0 == 0 {
                    winners.fill(usize::MAX);
                    continue;
                }
                taps.search(isa, x, span, found);
                let position = |at: usize, found: T| taps.first + at + found.bits() as usize;
                if span == len {
                    winners.iter_mut().zip(&*found).enumerate().for_each(|(at, (winner, &found))| *winner = position(at, found));
                    continue;
                }
                let (mut at, mut lane) = (0, 0);
                for winner in winners {
                    *winner = position(at + lane, found[at + lane]);
                    (at, lane) = if lane + 1 == inner { (at + apart, 0) } else { (at, lane + 1) };
                }
            }
        });
    }

    fn work(&self, x: &Array<Cpu>) -> usize {
        Cost(8).of_bytes(x.len(), x.dtype)
    }
}

/// Writes [`PoolOp::MaxBackward`](crate::backend::pooling::PoolOp::MaxBackward).
pub(super) fn scatter(
    [g, x]: &[&Array<Cpu>; 2],
    planes: Planes,
    axes: &WindowAxes,
    output: &mut Output<'_>,
) -> Result<()> {
    let windows = Windows::new(axes, planes.inner);
    let x = planes.packed(x, windows.dtype(x))?;
    let run = if x.dtype == DType::F64 { scatter_as::<f64> } else { scatter_as::<f32> };
    run([g, &x], planes, &windows, output)
}

/// The work is divided by rows of the input. A row of windows that overlaps two parts is searched for each.
fn scatter_as<T: Lane>(
    [g, x]: [&Array<Cpu>; 2],
    planes: Planes,
    windows: &Windows,
    output: &mut Output<'_>,
) -> Result<()> {
    let Windows { slides: [depth, height, _], pitches: [_, pitch, _], .. } = *windows;
    let (rows, row_len) = (depth.input * height.input, windows.row_len());
    let (reader, values) = (planes.reader(g), x.as_slice::<T>().expect("it was packed"));
    Units { count: planes.count * rows, len: pitch, work: windows.work(x) }.fill(output, &|units, output| {
        let (found, gradients, winners) = (&mut Vec::new(), &mut Vec::new(), &mut vec![0; row_len]);
        let mut add_rows = |plane: usize, part: Range<usize>, totals: &mut [T]| {
            let (x, slices) = (
                &values[plane * windows.plane_len()..],
                part.start / height.input..part.end.div_ceil(height.input),
            );
            let top = slices.start * height.input;
            let down = if slices.len() == 1 {
                height.windows_over(part.start - top..part.end - top)
            } else {
                0..height.output
            };
            for z in depth.windows_over(slices) {
                let first = ((plane * depth.output + z) * height.output + down.start) * row_len;
                let gradients: &[T] = read(&reader, first, down.len() * row_len, gradients);
                for (y, gradients) in down.clone().zip(gradients.chunks(row_len.max(1))) {
                    windows.find(x, [z, y], found, winners);
                    for (&winner, &g) in winners.iter().zip(gradients) {
                        if let Some(total) = totals.get_mut(winner.wrapping_sub(part.start * pitch)) {
                            *total += g;
                        }
                    }
                }
            }
        };
        let mut wide = Vec::new();
        for plane in units.start / rows..units.end.div_ceil(rows) {
            let part = units.start.saturating_sub(plane * rows)..rows.min(units.end - plane * rows);
            let len = part.len() * pitch;
            if output.dtype() == T::DTYPE {
                add_rows(plane, part, output.writer().slots(len));
            } else {
                wide.clear();
                add_rows(plane, part, scratch(&mut wide, len));
                convert::append(Slice::new(&wide), output);
            }
        }
        Ok(())
    })
}

/// Writes [`PoolOp::AtMax`](crate::backend::pooling::PoolOp::AtMax).
pub(super) fn gather(
    [h, x]: &[&Array<Cpu>; 2],
    planes: Planes,
    axes: &WindowAxes,
    output: &mut Output<'_>,
) -> Result<()> {
    let windows = Windows::new(axes, planes.inner);
    let (h, x) = (planes.packed(h, windows.dtype(x))?, planes.packed(x, windows.dtype(x))?);
    let run = if x.dtype == DType::F64 { gather_as::<f64> } else { gather_as::<f32> };
    run([&h, &x], planes, &windows, output)
}

fn gather_as<T: Lane>(
    operands: [&Array<Cpu>; 2],
    planes: Planes,
    windows: &Windows,
    output: &mut Output<'_>,
) -> Result<()> {
    let ([depth, height, _], len) = (windows.slides, windows.row_len());
    let ([h, x], rows) =
        (operands.map(|x| x.as_slice::<T>().unwrap_or_default()), depth.output * height.output);
    Units { count: planes.count * rows, len, work: windows.work(operands[1]) }.fill(
        output,
        &|units, output| {
            let (found, winners, picked) = (&mut Vec::new(), &mut vec![0; len], &mut Vec::new());
            for unit in units {
                let (start, row) = (unit / rows * windows.plane_len(), unit % rows);
                windows.find(&x[start..], [row / height.output, row % height.output], found, winners);
                picked.clear();
                picked.extend(
                    winners.iter().map(|&winner| h[start..].get(winner).copied().unwrap_or_default()),
                );
                convert::append(Slice::new::<T>(picked), output);
            }
            Ok(())
        },
    )
}
