//! `softmax` and `log_softmax`. Each row is fetched once, and its other passes hit the cache.

use super::rows::{append, map_rows, sums, times};
use super::short_softmax;
pub(crate) use super::short_softmax::Form;
use crate::backend::{Array, Cpu};
use crate::cpu::machine::isa::dispatch;
use crate::cpu::machine::prefetch::prefetch_next_page;
use crate::cpu::machine::threads::Cost;
use crate::cpu::reduce::horizontal::extreme;
use crate::cpu::reduce::scan::{Compensated, Running};
use crate::cpu::traversal::pairs::map_row_pairs;
use crate::cpu::traversal::short::{LONGEST, WIDTH_STEP};
use crate::dtype::{BinaryOp, DType, with_dtype};
use crate::error::Result;
use crate::math::{self, Isa, Lane, MAX_LANES, Mask, Native, Pair, Register, Vector};
use crate::storage::{Output, Slice, Writer};

/// The weights that are added in registers before they join a row's total.
const RUN: usize = 1024;

pub(crate) fn forward(form: Form, [x]: &[&Array<Cpu>; 1]) -> Result<Array<Cpu>> {
    let last = x.rank() - 1;
    let len = x.dims()[last];
    if len <= LONGEST
        && x.layout.strides[last] >= WIDTH_STEP as isize
        && matches!(x.dtype, DType::F32 | DType::F64)
    {
        let mut moved = (0..last).map(|axis| (axis, Array::clone(x).move_axis(last, axis)));
        if let Some((axis, x)) = moved.find(|(_, x)| len > 1 && x.layout.is_contiguous()) {
            let results =
                with_dtype!(x.dtype, T in [F32 F64] => short_softmax::softmax_across::<T>(&x, axis, form))?;
            return Ok(results.move_axis(axis, last));
        }
    }
    map_rows(x, Cost(4), &|rows, output| of_rows(form, rows, len, output))
}

/// The kernel that appends the results for some rows of `f32` or `f64`, given their length.
pub(crate) fn kernel(form: Form) -> impl Fn(Slice<'_>, usize, &mut Output<'_>) {
    move |rows, len, output| of_rows(form, rows, len, output)
}

fn of_rows(form: Form, rows: Slice<'_>, len: usize, output: &mut Output<'_>) {
    with_dtype!(rows.dtype(), T in [F32 F64] => match len {
        ..=LONGEST => short_softmax::softmax::<T>(rows, len, form, output),
        _ => softmax_rows::<T>(rows.get(), len, form, output),
    });
}

fn softmax_rows<T: Lane>(x: &[T], len: usize, form: Form, output: &mut Output<'_>) {
    let mut writer = output.writer();
    dispatch!(simd => for row in x.chunks_exact(len) {
        // Taking the maximum away keeps `exp` in range, and cancels out of the result.
        let (shift, first) = (extreme::<true, T, _>(simd, row), writer.written().len());
        let (mut running, mut total) = (Compensated::start(0.0), 0.0);
        for run in row.chunks(RUN) {
            total = running.step(append_exp(simd, run, shift, &mut writer).widen());
        }
        let (results, total) = (&mut writer.written()[first..], T::narrow(total));
        if form == Form::Log {
            let log_total = log_of_total(simd, results, total);
            results.iter_mut().zip(row).for_each(|(result, &x)| *result = x - shift - log_total);
        } else {
            let scale = T::narrow(1.0) / total;
            results.iter_mut().for_each(|result| *result *= scale);
        }
    });
}

/// Appends `exp(x - shift)`, and returns their sum. The tail is padded to a whole vector, so it gets the same bits.
#[inline(always)]
fn append_exp<T: Lane, S: Isa>(simd: S, x: &[T], shift: T, writer: &mut Writer<'_, T>) -> T {
    let width = Pair::<Native<T, S>>::LEN;
    let mut lanes = [shift; MAX_LANES];
    let lanes = &mut lanes[..width];
    let vectors = x.chunks_exact(width);
    let tail = vectors.remainder();
    let zero = Native::<T, S>::filled(simd, T::default());
    let mut sums = Pair(zero, zero);
    for vector in vectors {
        prefetch_next_page(vector.as_ptr(), width);
        prefetch_next_page(writer.next_slot(), width);
        let vector = Pair::<Native<T, S>>::load(simd, vector);
        let mut results = [shift; MAX_LANES];
        let weights = math::exp(vector - vector.splat(shift));
        sums = sums + weights;
        weights.store(&mut results[..width]);
        writer.extend_from_slice(&results[..width]);
    }
    if !tail.is_empty() {
        lanes[..tail.len()].copy_from_slice(tail);
        let vector = Pair::<Native<T, S>>::load(simd, lanes);
        let (weights, positions) = (math::exp(vector - vector.splat(shift)), zero.positions());
        sums = sums + weights.only(Pair(positions, positions + (width / 2) as f64).below(tail.len() as f64));
        weights.store(lanes);
        writer.extend_from_slice(&lanes[..tail.len()]);
    }
    (sums.0 + sums.1).total()
}

/// The logarithm of the `total` of `weights`, of which the greatest is 1.
#[inline(always)]
fn log_of_total<T: Lane, I: Isa>(isa: I, weights: &[T], total: T) -> T {
    if total.widen() < 1.5 {
        // The total has rounded away the digits of the small weights, which are all that its logarithm has.
        let [rest] = sums(
            isa,
            [weights],
            #[inline(always)]
            |[weight]| [weight.only(weight.below(1.0))],
        );
        return T::narrow(rest.widen().ln_1p());
    }
    T::narrow(total.widen().ln())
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
