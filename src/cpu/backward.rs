//! Gradients that would take many passes if they were composed.

use super::driver::{self, Cost};
use super::horizontal::{Itself, SquaredFrom, long_sum};
use super::isa::dispatch;
use super::parallel::Units;
use crate::backend::{Array, BackwardOp, Cpu};
use crate::dtype::with_dtype;
use crate::error::Result;
use crate::math::{self, Isa, Lane, Native, Register, Vector};
use crate::storage::{Output, Slice};

/// Both arrays are `f32` or `f64`, of one shape.
pub(super) fn backward(op: BackwardOp, gradient: &Array<Cpu>, saved: &Array<Cpu>) -> Result<Array<Cpu>> {
    let dtype = saved.dtype;
    if op == BackwardOp::Gelu {
        let kernel: driver::KernelFn = with_dtype!(dtype, T in [F32 F64] => gelu::<T>);
        return driver::map(&[gradient, saved], dtype, Cost::MEDIUM, &kernel);
    }
    let (gradient, saved) = (gradient.clone().contiguous()?, saved.clone().contiguous()?);
    let len = saved.dims()[saved.rank() - 1];
    Array::build(dtype, saved.dims(), |output| {
        Units { count: saved.len() / len, len, work: Cost(2).of(saved.len()) }.fill(output, &|rows, output| {
            with_dtype!(dtype, T in [F32 F64] => {
                let [gradient, saved] = [&gradient, &saved].map(|x| {
                    &x.as_slice::<T>().expect("it was made contiguous")[rows.start * len..rows.end * len]
                });
                dispatch!(isa => for (gradient, saved) in gradient.chunks_exact(len).zip(saved.chunks_exact(len)) {
                    match op {
                        BackwardOp::LayerNorm { eps } => layer_norm(isa, gradient, saved, eps, output),
                        _ => softmax(isa, gradient, saved, output),
                    }
                });
            });
            Ok(())
        })
    })
}

fn gelu<T: Lane>(inputs: &[Slice<'_>], output: &mut Output<'_>) {
    #[inline(always)]
    fn on<T: Lane, I: Isa>(isa: I, gradient: &[T], x: &[T], output: &mut Output<'_>) {
        let (lanes, mut writer) = (Native::<T, I>::LEN, output.writer());
        let results = &mut [T::default(); math::MAX_LANES][..lanes];
        let (gradients, xs) = (gradient.chunks_exact(lanes), x.chunks_exact(lanes));
        let (last_gradient, last_x) = (gradients.remainder(), xs.remainder());
        for (gradient, x) in gradients.zip(xs) {
            let slope = math::gelu_slope(Native::<T, I>::load(isa, x));
            (slope * Native::<T, I>::load(isa, gradient)).store(results);
            writer.extend_from_slice(results);
        }
        let slope = math::gelu_slope(Native::<T, I>::load_first(isa, last_x));
        (slope * Native::<T, I>::load_first(isa, last_gradient)).store(results);
        writer.extend_from_slice(&results[..last_x.len()]);
    }
    dispatch!(isa => on::<T, _>(isa, inputs[0].get(), inputs[1].get(), output));
}

#[inline(always)]
fn softmax<T: Lane, I: Isa>(isa: I, gradient: &[T], y: &[T], output: &mut Output<'_>) {
    let mut writer = output.writer();
    writer.extend(gradient.iter().zip(y).map(|(&g, &y)| g * y));
    let results = writer.written();
    let expected = long_sum(isa, results, Itself);
    for ((result, &g), &y) in results.iter_mut().zip(gradient).zip(y) {
        *result = (g - expected) * y;
    }
}

#[inline(always)]
fn layer_norm<T: Lane, I: Isa>(isa: I, gradient: &[T], x: &[T], eps: f64, output: &mut Output<'_>) {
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
