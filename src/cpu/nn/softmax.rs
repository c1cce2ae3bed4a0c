//! `softmax` and `log_softmax`. Each row is fetched once, and its other passes hit the cache.

use super::rows::{append, lanes, sums, times};
use crate::backend::{Array, Cpu};
use crate::cpu::machine::isa::dispatch;
use crate::cpu::machine::prefetch::prefetch_next_page;
use crate::cpu::machine::threads::Cost;
use crate::cpu::reduce::horizontal::{Itself, extreme, long_sum};
use crate::cpu::traversal::pairs::map_row_pairs;
use crate::dtype::{BinaryOp, with_dtype};
use crate::error::Result;
use crate::math::{self, Isa, Lane, MAX_LANES, Mask, Native, Pair, Vector};
use crate::storage::{Output, Writer};

/// Rows shorter than this share their `exp` loop, which would otherwise be mostly padding.
const SHORT_ROW: usize = 64;

/// The elements of short rows that are taken together.
const GROUP: usize = 512;

/// Which of the two ops a kernel serves.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Plain,
    Log,
}

pub(crate) fn forward(form: Form, [x]: &[&Array<Cpu>; 1]) -> Result<Array<Cpu>> {
    let last = x.rank() - 1;
    lanes(x, Cost(4)).map(x, last, &|rows, output| {
        with_dtype!(x.dtype, T in [F32 F64] => softmax_rows::<T>(rows.get(), x.dims()[last], form, output));
        Ok(())
    })
}

fn softmax_rows<T: Lane>(x: &[T], len: usize, form: Form, output: &mut Output<'_>) {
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
            let weights = &mut writer.written()[first..];
            match form {
                Form::Log => replace_by_logs(simd, group, shift, len, weights),
                Form::Plain => for weights in weights.chunks_exact_mut(len) {
                    let scale = T::narrow(1.0) / long_sum(simd, weights, Itself);
                    weights.iter_mut().for_each(|weight| *weight *= scale);
                },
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

/// Replaces the `weights` of each row of `x`, of which the greatest is 1, with `x - shift - ln(sum(weights))`.
#[inline(always)]
fn replace_by_logs<T: Lane, I: Isa>(isa: I, x: &[T], shift: T, len: usize, weights: &mut [T]) {
    let lanes = Native::<T, I>::LEN;
    let logs = &mut [T::default(); MAX_LANES][..lanes];
    // A register takes the logarithms of several rows.
    for (x, weights) in x.chunks(lanes * len).zip(weights.chunks_mut(lanes * len)) {
        for (rest, weights) in logs.iter_mut().zip(weights.chunks_exact(len)) {
            *rest = long_sum(isa, weights, Itself) - T::narrow(1.0);
            if rest.widen() < 0.5 {
                // The total has rounded away the digits of the small weights, which are all that its logarithm has.
                [*rest] = sums(
                    isa,
                    [weights],
                    #[inline(always)]
                    |[weight]| [weight.only(weight.below(1.0))],
                );
            }
        }
        math::ln_1p(Native::<T, I>::load(isa, logs)).store(logs);
        for ((x, results), &log) in x.chunks_exact(len).zip(weights.chunks_exact_mut(len)).zip(&*logs) {
            results.iter_mut().zip(x).for_each(|(result, &x)| *result = x - shift - log);
        }
    }
}

pub(crate) fn backward(form: Form, inputs: &[&Array<Cpu>; 2]) -> Result<Array<Cpu>> {
    with_dtype!(inputs[0].dtype, T in [F32 F64] => match form {
        Form::Plain => map_row_pairs::<T>(inputs, Cost(2), &|rows, writer| {
            dispatch!(isa => for (g, y) in rows { backward_row(isa, g, y, writer) });
        }),
        Form::Log => map_row_pairs::<T>(inputs, Cost(4), &|rows, writer| {
            dispatch!(isa => for (g, y) in rows { log_backward_row(isa, g, y, writer) });
        }),
    })
}

/// Appends `(g - expected) * y`, where `expected` is the sum of `g * y`.
#[inline(always)]
fn backward_row<T: Lane, I: Isa>(isa: I, g: &[T], y: &[T], writer: &mut Writer<'_, T>) {
    let [expected] = sums(
        isa,
        [g, y],
        #[inline(always)]
        |[g, y]| [g * y],
    );
    if !expected.widen().is_finite() {
        return backward_masked_row(g, y, writer);
    }
    // Where one `y` is near 1, `expected` is near its `g`, and their difference is mostly this rounding error.
    let [error] = sums(
        isa,
        [g, y],
        #[inline(always)]
        |[g, y]| [(g - g.splat(expected)) * y],
    );
    append(
        isa,
        [g, y],
        writer,
        #[inline(always)]
        |[g, y]| (g - g.splat(expected) - g.splat(error)) * y,
    );
}

/// As [`backward_row`], where a zero may meet an infinity or NaN.
#[cold]
fn backward_masked_row<T: Lane>(g: &[T], y: &[T], writer: &mut Writer<'_, T>) {
    let times = |a: T, b: &T| T::binary(BinaryOp::MulOrZero, &a, b);
    let expected = T::narrow(g.iter().zip(y).map(|(&g, y)| times(g, y).widen()).sum());
    writer.extend(g.iter().zip(y).map(|(&g, y)| times(g - expected, y)));
}

/// Appends `g - exp(y) * total`, where `total` is the sum of `g`.
#[inline(always)]
fn log_backward_row<T: Lane, I: Isa>(isa: I, g: &[T], y: &[T], writer: &mut Writer<'_, T>) {
    /// At most one `y` of a row is above this. There the formula cancels, so its own `g` is taken out of the total.
    const DOMINANT: f64 = -0.5;
    let [total, others] = sums(
        isa,
        [g, y],
        #[inline(always)]
        |[g, y]| [g, g.only(!y.above(DOMINANT))],
    );
    append(
        isa,
        [g, y],
        writer,
        #[inline(always)]
        |[g, y]| {
            let (share, dominant) = (math::exp(y), y.above(DOMINANT));
            let plain = g - times(share, g.splat(total));
            if (!dominant).all() {
                return plain;
            }
            (-math::exp_m1(y) * g - share * g.splat(others)).when(dominant, plain)
        },
    );
}
