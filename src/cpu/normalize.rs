//! `softmax`, `log_softmax` and `layer_norm`. Each row is fetched once, and its other passes hit the cache.

use super::horizontal::{Itself, SquaredFrom, extreme, long_sum};
use super::isa::dispatch;
use super::parallel::Cost;
use super::prefetch::prefetch_next_page;
use super::reader::Lanes;
use crate::backend::{Array, Cpu};
use crate::dtype::with_dtype;
use crate::error::Result;
use crate::math::{self, Isa, Lane, MAX_LANES, Native, Pair, Register, Vector};
use crate::storage::{Output, Writer};

/// Rows shorter than this share their `exp` loop, which would otherwise be mostly padding.
const SHORT_ROW: usize = 64;

/// The elements of short rows that are taken together.
const GROUP: usize = 512;

fn lanes(x: &Array<Cpu>, axis: usize, cost: Cost) -> Lanes {
    Lanes { operand: x.dtype, result: x.dtype, result_len: x.dims()[axis], cost }
}

/// `softmax`, or its logarithm.
pub(super) fn softmax(x: &Array<Cpu>, axis: usize, log: bool) -> Result<Array<Cpu>> {
    let len = x.dims()[axis];
    lanes(x, axis, Cost(4)).map(x, axis, &|rows, output| {
        with_dtype!(x.dtype, T in [F32 F64] => softmax_rows::<T>(rows.get(), len, log, output));
        Ok(())
    })
}

fn softmax_rows<T: Lane>(x: &[T], len: usize, log: bool, output: &mut Output<'_>) {
    let short = len < SHORT_ROW;
    let (mut shifted, mut writer) = ([T::default(); GROUP], output.writer());
    dispatch!(simd => {
        for group in x.chunks(if short { GROUP / len * len } else { len }) {
            // Taking the maximum away keeps `exp` in range, and cancels out of the result.
            let (group, shift) = if short {
                for (row, shifted) in group.chunks_exact(len).zip(shifted.chunks_exact_mut(len)) {
                    let top = extreme::<true, T, _>(simd, row);
                    shifted.iter_mut().zip(row).for_each(|(shifted, &x)| *shifted = x - top);
                }
                (&shifted[..group.len()], T::default())
            } else {
                (group, extreme::<true, T, _>(simd, group))
            };
            let first = writer.written().len();
            append_exp(simd, group, shift, &mut writer);
            for (row, results) in group.chunks_exact(len).zip(writer.written()[first..].chunks_exact_mut(len)) {
                let total = long_sum(simd, results, Itself);
                if log {
                    let log_total = T::narrow(total.widen().ln());
                    results.iter_mut().zip(row).for_each(|(result, &x)| *result = x - shift - log_total);
                } else {
                    let scale = T::narrow(1.0) / total;
                    results.iter_mut().for_each(|result| *result *= scale);
                }
            }
        }
    });
}

/// Appends `exp(x - shift)`. The tail is padded to a whole vector, so it gets the same bits.
#[inline(always)]
fn append_exp<T: Lane, S: Isa>(simd: S, x: &[T], shift: T, writer: &mut Writer<'_, T>) {
    let width = Pair::<Native<T, S>>::LEN;
    let mut lanes = [shift; MAX_LANES];
    let lanes = &mut lanes[..width];
    let vectors = x.chunks_exact(width);
    let tail = vectors.remainder();
    for vector in vectors {
        prefetch_next_page(vector.as_ptr(), width);
        prefetch_next_page(writer.next_slot(), width);
        let vector = Pair::<Native<T, S>>::load(simd, vector);
        let mut results = [shift; MAX_LANES];
        math::exp(vector - vector.splat(shift)).store(&mut results[..width]);
        writer.extend_from_slice(&results[..width]);
    }
    if !tail.is_empty() {
        lanes[..tail.len()].copy_from_slice(tail);
        let vector = Pair::<Native<T, S>>::load(simd, lanes);
        math::exp(vector - vector.splat(shift)).store(lanes);
        writer.extend_from_slice(&lanes[..tail.len()]);
    }
}

pub(super) fn layer_norm(
    x: &Array<Cpu>,
    gain: &Array<Cpu>,
    bias: &Array<Cpu>,
    eps: f64,
) -> Result<Array<Cpu>> {
    let (gain, bias) = (gain.clone().contiguous()?, bias.clone().contiguous()?);
    lanes(x, x.rank() - 1, Cost(2)).map(x, x.rank() - 1, &|rows, output| {
        with_dtype!(x.dtype, T in [F32 F64] => {
            let [gain, bias] = [&gain, &bias].map(|x| x.as_slice().expect("it was made contiguous"));
            layer_norm_rows::<T>(rows.get(), gain, bias, T::narrow(eps), output);
        });
        Ok(())
    })
}

fn layer_norm_rows<T: Lane>(x: &[T], gain: &[T], bias: &[T], eps: T, output: &mut Output<'_>) {
    let count = T::narrow(gain.len() as f64);
    dispatch!(simd => {
        let mut writer = output.writer();
        for row in x.chunks_exact(gain.len()) {
            let mean = long_sum(simd, row, Itself) / count;
            let variance = long_sum(simd, row, SquaredFrom(mean)) / count;
            let scale = T::narrow((variance + eps).widen().sqrt().recip());
            append_scaled(simd, [row, gain, bias], mean, scale, &mut writer);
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
