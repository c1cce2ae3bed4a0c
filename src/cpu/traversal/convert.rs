//! Conversions between dtypes, and running a kernel in a wider dtype than its operands'.

use super::halves;
use super::kernel::{BLOCK, Kernel};
use super::truncate::Truncate;
use crate::cpu::machine::isa::vectorized;
use crate::dtype::{Convert, DType, Element, convert, narrow_to_odd, with_dtype};
use crate::storage::nest::MAX_OPERANDS;
use crate::storage::{Output, Scratch, Slice};

/// The [`Kernel`] that converts its operand to the output's dtype.
pub(crate) fn kernel(inputs: &[Slice<'_>], output: &mut Output<'_>) {
    append(inputs[0], output);
}

/// Runs a `kernel` that takes `operands` and gives `results` on slices and an output of any dtypes,
/// converting a block at a time. This is how half precision, and integers, use the `f32` kernels.
pub(crate) fn through(
    operands: DType,
    results: DType,
    kernel: &Kernel<'_>,
    inputs: &[Slice<'_>],
    output: &mut Output<'_>,
) {
    many_through::<MAX_OPERANDS>(operands, results, kernel, inputs, output);
}

/// As [`through`], on up to `N` inputs.
#[inline(never)]
pub(crate) fn many_through<const N: usize>(
    operands: DType,
    results: DType,
    kernel: &Kernel<'_>,
    inputs: &[Slice<'_>],
    output: &mut Output<'_>,
) {
    let others = || inputs.iter().enumerate().filter(|(_, input)| input.dtype() != operands);
    let (count, total) = (others().count(), inputs[0].len());
    let block = (Scratch::BYTES / operands.element_size() / count.max(1) / 64 * 64).min(BLOCK);
    let (mut converted, mut unrounded) = (Scratch::new(operands), Scratch::new(results));
    for first in (0..total).step_by(block) {
        let len = block.min(total - first);
        let converted = converted
            .refill(count * len, |all| others().for_each(|(_, input)| append(input.part(first, len), all)));
        let mut slices = [converted; N];
        slices.iter_mut().zip(inputs).for_each(|(slice, input)| *slice = input.part(first, len));
        others().zip(0..).for_each(|((k, _), place)| slices[k] = converted.part(place * len, len));
        let slices = &slices[..inputs.len()];
        if output.dtype() == results {
            kernel(slices, output);
        } else {
            append(unrounded.refill(len, |block| kernel(slices, block)), output);
        }
    }
}

/// Appends `input` to `output`, converting as [`convert`] does.
pub(crate) fn append(input: Slice<'_>, output: &mut Output<'_>) {
    use DType::{BF16, Bool, C64, C128, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32};

    let (from, to) = (input.dtype(), output.dtype());
    let same_bits = from.is_integer() && to.is_integer() && from.carrier() == to.carrier();
    match (from, to) {
        _ if from == to || same_bits => output.copy_from(input),
        (F16, F32) => halves::widen(input, output),
        (F32, F16) => halves::narrow(input, output),
        (BF16, F32) => each::<256, _, _>(input, output, halves::from_bf16),
        (F32, BF16) => each::<256, _, _>(input, output, halves::to_bf16),
        // The dtype between holds each of these exactly, so the result is still rounded once.
        (F16 | BF16, _) | (Bool | I8 | I16 | U8 | U16, F16 | BF16) => by_way_of(F32, input, output),
        (I32 | U32 | C64 | C128, F16 | BF16) => by_way_of(F64, input, output),
        (_, F16 | BF16) => through(from, F32, &to_odd, &[input], output),
        (C64 | C128, _) => with_dtype!(from, T in [C64 C128] => match to {
            Bool | C64 | C128 | F64 => {
                with_dtype!(to, U in [Bool C64 C128 F64] => each::<128, T, U>(input, output, convert));
            }
            _ => by_way_of(F64, input, output),
        }),
        (F32, C64) => each::<128, f32, num_complex::Complex<f32>>(input, output, convert),
        (F64, C128) => each::<128, f64, num_complex::Complex<f64>>(input, output, convert),
        (_, C64) => by_way_of(F32, input, output),
        (_, C128) => by_way_of(F64, input, output),
        (F32, F64) => each::<512, f32, f64>(input, output, convert),
        (F64, F32) => each::<512, f64, f32>(input, output, convert),
        (Bool | U8 | I32, F32) => {
            with_dtype!(from, T in [Bool U8 I32] => each::<512, T, f32>(input, output, convert));
        }
        (I64, F32) => each::<512, i64, f32>(input, output, convert),
        (Bool | U8 | I32, I64) => {
            with_dtype!(from, T in [Bool U8 I32] => each::<256, T, i64>(input, output, convert))
        }
        (I32, F64) => each::<256, i32, f64>(input, output, convert),
        (I8 | I16 | U16, F32) => {
            with_dtype!(from, T in [I8 I16 U16] => each::<256, T, f32>(input, output, convert))
        }
        (F32 | F64, Bool) => {
            with_dtype!(from, T in [F32 F64] => each::<128, T, bool>(input, output, convert))
        }
        (F32 | F64, I32 | I64 | U8) => with_dtype!(from, T in [F32 F64] => {
            with_dtype!(to, U in [I32 I64 U8] => each::<512, T, U>(input, output, T::truncate));
        }),
        (F32, I8 | I16 | U16) => {
            with_dtype!(to, U in [I8 I16 U16] => each::<256, f32, U>(input, output, f32::truncate))
        }
        (F32, _) => by_way_of(F64, input, output),
        (F64, _) => {
            with_dtype!(to, U in [I8 I16 U16 U32 U64] => each::<128, f64, U>(input, output, f64::truncate))
        }
        // An integer's bits do not depend on whether it is signed.
        _ => with_dtype!(from, T in bits => {
            let to = if to.is_integer() { to.carrier() } else { to };
            with_dtype!(to, U in [Bool U8 U16 U32 U64 F32 F64] => each::<128, T, U>(input, output, convert))
        }),
    }
}

#[inline(never)]
fn each<const BITS: usize, T: Element, U: Element>(
    input: Slice<'_>,
    output: &mut Output<'_>,
    convert: impl Fn(&T) -> U,
) {
    vectorized::<BITS, _>(
        #[inline(always)]
        || output.writer().map(input.get(), convert),
    );
}

/// Narrows 64 bits to an `f32` that rounds to half precision as they do.
fn to_odd(inputs: &[Slice<'_>], output: &mut Output<'_>) {
    with_dtype!(inputs[0].dtype(), T in [I64 U64 F64] => {
        each::<256, T, f32>(inputs[0], output, #[inline(always)] |x| narrow_to_odd(T::to_scalar(x)));
    });
}

#[inline(never)]
fn by_way_of(middle: DType, input: Slice<'_>, output: &mut Output<'_>) {
    through(middle, output.dtype(), &kernel, &[input], output);
}
