//! `layer_norm`. Each row is fetched once, and its other passes hit the cache.

use super::rows::lanes;
use crate::backend::{Array, Cpu};
use crate::cpu::machine::isa::dispatch;
use crate::cpu::machine::prefetch::prefetch_next_page;
use crate::cpu::machine::threads::Cost;
use crate::cpu::reduce::horizontal::{Itself, SquaredFrom, long_sum};
use crate::dtype::with_dtype;
use crate::error::Result;
use crate::math::{Isa, Lane, MAX_LANES, Native, Register, Vector};
use crate::storage::{Output, Writer};

pub(crate) fn layer_norm(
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

#[inline(always)]
pub(super) fn backward<T: Lane, I: Isa>(isa: I, gradient: &[T], x: &[T], eps: f64, output: &mut Output<'_>) {
    let (count, mut writer) = (T::narrow(x.len() as f64), output.writer());
    let centre = long_sum(isa, x, Itself) / count;
    let variance = long_sum(isa, x, SquaredFrom(centre)) / count;
    let scale = T::narrow((variance + T::narrow(eps)).widen().sqrt().recip());
    writer.extend(gradient.iter().zip(x).map(|(&g, &x)| g * ((x - centre) * scale)));
    let results = writer.written();
    let (mean, along_unit) =
        (long_sum(isa, gradient, Itself) / count, long_sum(isa, results, Itself) / count);
    for ((result, &g), &x) in results.iter_mut().zip(gradient).zip(x) {
        *result = (g - mean - (x - centre) * scale * along_unit) * scale;
    }
}
