//! `layer_norm`. Each row is fetched once, and its other passes hit the cache.

use smallvec::smallvec;

use super::moments::{Centred, centre};
use super::rows::{append, map_rows, sums};
use super::short_layer_norm;
use crate::backend::{Array, Cpu, Outputs, ReduceOp};
use crate::cpu::machine::isa::dispatch;
use crate::cpu::machine::prefetch::prefetch_next_page;
use crate::cpu::machine::threads::{Cost, threads_for, try_for_each};
use crate::cpu::traversal::short::LONGEST;
use crate::dtype::with_dtype;
use crate::error::Result;
use crate::math::{Isa, Lane, MAX_LANES, Native, Register, Vector};
use crate::storage::{AxisSet, Output, Slice, Writer};

/// The rows whose gradients by the gain and the bias are added in order, whatever the number of threads.
const BLOCK_ROWS: usize = 32;

fn elements<T: Lane>(x: &Array<Cpu>) -> &[T] {
    x.as_slice().expect("it was made contiguous")
}

pub(crate) fn forward(eps: f64, &[x, gain, bias]: &[&Array<Cpu>; 3]) -> Result<Array<Cpu>> {
    let (gain, bias) = (gain.clone().contiguous()?, bias.clone().contiguous()?);
    let [gain, bias] = [&gain, &bias].map(|x| x.buffer.values().part(x.layout.offset, x.len()));
    map_rows(x, Cost(2), &|rows, output| of_rows([rows, gain, bias], eps, output))
}

/// Appends the results for some rows of `f32` or `f64`, whose gain and bias have that dtype too.
pub(crate) fn of_rows([rows, gain, bias]: [Slice<'_>; 3], eps: f64, output: &mut Output<'_>) {
    with_dtype!(rows.dtype(), T in [F32 F64] => match gain.len() {
        ..=LONGEST => forward_short_rows::<T>(rows.get(), gain.get(), bias.get(), eps, output),
        _ => forward_rows::<T>(rows.get(), gain.get(), bias.get(), eps, output),
    });
}

/// The few rows that the short kernel cannot take are then normalised as long ones are.
fn forward_short_rows<T: Lane>(x: &[T], gain: &[T], bias: &[T], eps: f64, output: &mut Output<'_>) {
    const ROWS: usize = 1024;
    let (len, mut writer) = (gain.len(), output.writer::<T>());
    for rows in x.chunks(ROWS * len) {
        let results = writer.slots(rows.len());
        Output::overwrite(results, |output| {
            short_layer_norm::layer_norm(Slice::new(rows), [gain, bias], eps, output)
        });
        for (results, row) in results.chunks_exact_mut(len).zip(rows.chunks_exact(len)) {
            if results[0].widen().is_nan() {
                Output::overwrite(results, |output| forward_rows(row, gain, bias, eps, output));
            }
        }
    }
}

fn forward_rows<T: Lane>(x: &[T], gain: &[T], bias: &[T], eps: f64, output: &mut Output<'_>) {
    let mut scratch = Vec::new();
    dispatch!(simd => {
        let mut writer = output.writer();
        for row in x.chunks_exact(gain.len()) {
            let Centred { row, mean, factor, .. } = centre(simd, row, eps, &mut scratch);
            append_scaled(simd, [row, gain, bias], mean, factor, &mut writer);
        }
    });
}

/// Appends `(x - mean) * scale * gain + bias`.
#[inline(always)]
fn append_scaled<T: Lane, S: Isa>(
    simd: S,
    [x, gain, bias]: [&[T]; 3],
    mean: T,
    scale: T,
    writer: &mut Writer<'_, T>,
) {
    let lanes = Native::<T, S>::LEN;
    let (centre, factor) = (Native::<T, S>::filled(simd, mean), Native::<T, S>::filled(simd, scale));
    let results = &mut [mean; MAX_LANES][..lanes];
    for ((x, gain), bias) in x.chunks_exact(lanes).zip(gain.chunks_exact(lanes)).zip(bias.chunks_exact(lanes))
    {
        prefetch_next_page(x.as_ptr(), lanes);
        prefetch_next_page(writer.next_slot(), lanes);
        let unit = (Native::<T, S>::load(simd, x) - centre) * factor;
        (unit * Native::<T, S>::load(simd, gain) + Native::<T, S>::load(simd, bias)).store(results);
        writer.extend_from_slice(results);
    }
    let tail = x.len() / lanes * lanes..x.len();
    writer.extend(tail.map(|k| (x[k] - mean) * scale * gain[k] + bias[k]));
}

/// The gradients by `x`, by the gain and by the bias.
pub(crate) fn backward(eps: f64, inputs: &[&Array<Cpu>; 3]) -> Result<Outputs<Cpu>> {
    let [g, x, gain] = inputs.map(|x| x.clone().contiguous());
    with_dtype!(inputs[0].dtype, T in [F32 F64] => backward_as::<T>(&g?, &x?, elements(&gain?), eps))
}

fn backward_as<T: Lane>(g: &Array<Cpu>, x: &Array<Cpu>, gain: &[T], eps: f64) -> Result<Outputs<Cpu>> {
    let (len, block_len) = (gain.len(), BLOCK_ROWS * gain.len());
    let (blocks, mut by_x) = (x.len().div_ceil(block_len), None);
    let partials = Array::build(x.dtype, &[blocks, 2, len], |partials| {
        let mut partials = partials.writer::<T>();
        let partials = partials.slots(blocks * 2 * len);
        let fill = &mut |parts: &mut [Output<'_>]| {
            let jobs = parts.iter_mut().zip(partials.chunks_mut(2 * len)).enumerate();
            try_for_each(jobs, threads_for(Cost(3).of(x.len())), &|(block, (output, totals))| {
                let range = block * block_len..x.len().min((block + 1) * block_len);
                backward_rows([g, x].map(|x| &elements(x)[range.clone()]), gain, eps, totals, output);
                Ok(())
            })
        };
        by_x = Some(Array::build(x.dtype, x.dims(), |output| output.split(x.len(), block_len, fill))?);
        Ok(())
    })?;
    let total =
        |which| partials.clone().narrow(1, which, 1).reduce(ReduceOp::Sum, AxisSet::one(0))?.reshape(&[len]);
    Ok(smallvec![by_x.expect("there is a block"), total(0)?, total(1)?])
}

/// Appends the gradient by `x`, and adds those by the gain and the bias to the two halves of `totals`.
fn backward_rows<T: Lane>(
    [g, x]: [&[T]; 2],
    gain: &[T],
    eps: f64,
    totals: &mut [T],
    output: &mut Output<'_>,
) {
    let (len, mut scratch) = (gain.len(), Vec::new());
    let (by_gain, by_bias) = totals.split_at_mut(len);
    dispatch!(isa => {
        let mut writer = output.writer();
        for (g, x) in g.chunks_exact(len).zip(x.chunks_exact(len)) {
            let Centred { row, mean, factor, scale } = centre(isa, x, eps, &mut scratch);
            // A row that the loss does not use gets zeros, even if its result was NaN.
            if !scale.widen().is_finite() && g.iter().all(|g| g.widen() == 0.0) {
                writer.extend_from_slice(g);
                continue;
            }
            let [total, along_row] = sums(isa, [g, gain, row], #[inline(always)] |[g, gain, x]| {
                [g * gain, g * gain * ((x - x.splat(mean)) * x.splat(factor))]
            });
            let (shift, along_row) = (total / T::narrow(len as f64), along_row / T::narrow(len as f64));
            append(isa, [g, gain, row], &mut writer, #[inline(always)] |[g, gain, x]| {
                let unit = (x - x.splat(mean)) * x.splat(factor);
                (g * gain - x.splat(shift) - unit * x.splat(along_row)) * x.splat(scale)
            });
            for (((by_gain, by_bias), &g), &x) in by_gain.iter_mut().zip(&mut *by_bias).zip(g).zip(row) {
                *by_gain += g * ((x - mean) * factor);
                *by_bias += g;
            }
        }
    });
}
