//! `rms_norm`. Each row is fetched once, and its other passes hit the cache.

use smallvec::smallvec;

use super::rows::{append, map_rows, sums, times};
use crate::backend::{Array, Cpu, Outputs, ReduceOp};
use crate::cpu::machine::isa::dispatch;
use crate::cpu::machine::threads::{Cost, threads_for, try_for_each};
use crate::dtype::with_dtype;
use crate::error::Result;
use crate::math::{Isa, Lane, Vector};
use crate::storage::{AxisSet, Output, Slice};

/// The rows whose gradients by the gain are added in order, whatever the number of threads.
const BLOCK_ROWS: usize = 32;

/// A row whose normalised values are `row * factor`.
struct Measured<'a, T> {
    row: &'a [T],
    factor: T,
    /// `1 / sqrt(mean(x^2) + eps)`, of the row as it was given.
    scale: T,
}

/// An ordinary row stays where it is. One whose squares leave the range is normalised into `scratch`.
#[inline(always)]
fn measure<'a, T: Lane, I: Isa>(isa: I, row: &'a [T], eps: f64, scratch: &'a mut Vec<T>) -> Measured<'a, T> {
    let [squares] = sums(
        isa,
        [row],
        #[inline(always)]
        |[x]| [x * x],
    );
    let padded = squares.widen() / row.len() as f64 + eps;
    // Beside the least of these, the squares that underflowed do not count.
    let ordinary = if T::DOUBLE { 1e-290..1e300 } else { 1e-30..1e38 };
    if ordinary.contains(&padded) {
        let scale = T::narrow(padded.sqrt().recip());
        return Measured { row, factor: scale, scale };
    }
    let scale = normalize_carefully(row, eps, scratch);
    Measured { row: scratch, factor: T::narrow(1.0), scale }
}

/// Puts the normalised row in `results`, and returns its scale.
#[inline(never)]
fn normalize_carefully<T: Lane>(row: &[T], eps: f64, results: &mut Vec<T>) -> T {
    let size = row.iter().fold(eps.sqrt(), |size, x| size.max(x.widen().abs()));
    // Scaling by a power of two is exact, and brings the squares within range.
    let power = libm::ldexp(1.0, -libm::frexp(size).1.clamp(-1022, 1022));
    let squares: f64 = row.iter().map(|x| (x.widen() * power).powi(2)).sum();
    let root = (squares / row.len() as f64).sqrt().hypot(eps.sqrt() * power);
    results.clear();
    results.extend(row.iter().map(|x| T::narrow(x.widen() * power / root)));
    T::narrow(power / root)
}

pub(crate) fn forward(eps: f64, &[x, gain]: &[&Array<Cpu>; 2]) -> Result<Array<Cpu>> {
    let gain = gain.clone().contiguous()?;
    let gain = gain.buffer.values().part(gain.layout.offset, gain.len());
    map_rows(x, Cost(2), &|rows, output| of_rows([rows, gain], eps, output))
}

/// Appends the results for some rows of `f32` or `f64`, whose gain has that dtype too.
pub(crate) fn of_rows([rows, gain]: [Slice<'_>; 2], eps: f64, output: &mut Output<'_>) {
    with_dtype!(rows.dtype(), T in [F32 F64] => forward_rows::<T>(rows.get(), gain.get(), eps, output));
}

fn forward_rows<T: Lane>(x: &[T], gain: &[T], eps: f64, output: &mut Output<'_>) {
    let mut scratch = Vec::new();
    dispatch!(isa => {
        let mut writer = output.writer();
        for row in x.chunks_exact(gain.len()) {
            let Measured { row, factor, .. } = measure(isa, row, eps, &mut scratch);
            writer.zip(row, gain, #[inline(always)] |&x, &gain| x * factor * gain);
        }
    });
}

/// The gradients by `x` and by the gain.
pub(crate) fn backward(eps: f64, inputs: &[&Array<Cpu>; 3]) -> Result<Outputs<Cpu>> {
    let [g, x, gain] = inputs.map(|x| x.clone().contiguous());
    with_dtype!(inputs[0].dtype, T in [F32 F64] => backward_as::<T>([&g?, &x?, &gain?], eps))
}

fn backward_as<T: Lane>(operands: [&Array<Cpu>; 3], eps: f64) -> Result<Outputs<Cpu>> {
    let [g, x, gain] = operands.map(|x| x.as_slice::<T>().expect("it was made contiguous"));
    let (len, block_len) = (gain.len(), BLOCK_ROWS * gain.len());
    let (blocks, mut by_x) = (x.len().div_ceil(block_len), None);
    let partials = Array::build(T::DTYPE, &[blocks, len], |partials| {
        let mut partials = partials.writer::<T>();
        let partials = partials.slots(blocks * len);
        let fill = &mut |parts: &mut [Output<'_>]| {
            let rows = g.chunks(block_len).zip(x.chunks(block_len));
            let jobs = parts.iter_mut().zip(partials.chunks_mut(len)).zip(rows);
            try_for_each(jobs, threads_for(Cost(3).of(x.len())), &|((output, by_gain), (g, x))| {
                backward_rows([g, x], gain, eps, by_gain, output);
                Ok(())
            })
        };
        by_x = Some(Array::build(T::DTYPE, operands[1].dims(), |output| {
            output.split(x.len(), block_len, fill)
        })?);
        Ok(())
    })?;
    let by_gain = partials.reduce(ReduceOp::Sum, AxisSet::one(0))?.reshape(&[len])?;
    Ok(smallvec![by_x.expect("there is a block"), by_gain])
}

/// Appends the gradient by `x`, and adds to that by the gain.
fn backward_rows<T: Lane>(
    [g, x]: [&[T]; 2],
    gain: &[T],
    eps: f64,
    by_gain: &mut [T],
    output: &mut Output<'_>,
) {
    let (len, mut scratch) = (gain.len(), Vec::new());
    dispatch!(isa => {
        let mut writer = output.writer();
        for (g, x) in g.chunks_exact(len).zip(x.chunks_exact(len)) {
            // A row that the loss does not use gets zeros, even if its result was NaN.
            if g.iter().all(|&g| g == T::default()) {
                writer.extend_from_slice(g);
                continue;
            }
            let Measured { row, factor, scale } = measure(isa, x, eps, &mut scratch);
            let [along_row] = sums(isa, [g, gain, row], #[inline(always)] |[g, gain, x]| {
                [g * gain * (x * x.splat(factor))]
            });
            let along_row = along_row / T::narrow(len as f64);
            append(isa, [g, gain, row], &mut writer, #[inline(always)] |[g, gain, x]| {
                times(g * gain - x * x.splat(factor) * x.splat(along_row), x.splat(scale))
            });
            for ((by_gain, &g), &x) in by_gain.iter_mut().zip(g).zip(row) {
                *by_gain += g * (x * factor);
            }
        }
    });
}
