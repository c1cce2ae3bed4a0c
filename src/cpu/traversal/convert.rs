//! Conversions between dtypes, and running a kernel in a wider dtype than its operands'.

use fearless_simd::prelude::*;
use half::bf16;

use super::halves;
use super::kernel::{BLOCK, Kernel};
use crate::cpu::machine::isa::{dispatch, vectorized};
use crate::dtype::{DType, Element, convert, with_dtype};
use crate::math::Isa;
use crate::storage::nest::MAX_OPERANDS;
use crate::storage::{Output, Scratch, Slice};

/// The [`Kernel`] that converts its operand to the output's dtype.
pub(crate) fn kernel(inputs: &[Slice<'_>], output: &mut Output<'_>) {
    append(inputs[0], output);
}

/// Runs a `kernel` that takes `operands` and gives `results` on slices and an output of other dtypes,
/// converting a block at a time. This is how half precision, and integers, use the `f32` kernels.
pub(crate) fn through(
    operands: DType,
    results: DType,
    kernel: &Kernel<'_>,
    inputs: &[Slice<'_>],
    output: &mut Output<'_>,
) {
    let mut widened = [&mut Scratch::new(operands), &mut Scratch::new(operands)];
    let mut unrounded = Scratch::new(results);
    for first in (0..inputs[0].len()).step_by(BLOCK) {
        let len = BLOCK.min(inputs[0].len() - first);
        let mut slices = [inputs[0]; MAX_OPERANDS];
        for ((slice, scratch), input) in slices.iter_mut().zip(&mut widened).zip(inputs) {
            *slice = scratch.refill(len, |block| append(input.part(first, len), block));
        }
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
    use DType::{BF16, Bool, C64, C128, F16, F32, F64, I8, I16, I32, I64, U8, U16};

    let (from, to) = (input.dtype(), output.dtype());
    let same_bits = from.is_integer() && to.is_integer() && from.carrier() == to.carrier();
    match (from, to) {
        _ if from == to || same_bits => output.copy_from(input),
        (F16, F32) => halves::widen(input, output),
        (F32, F16) => halves::narrow(input, output),
        (BF16, F32) => each::<true, _, _>(input, output, |x: &bf16| x.to_f32()),
        (F32, BF16) => each::<true, _, _>(input, output, |&x: &f32| bf16::from_f32(x)),
        // `f32` holds each of these exactly, so the result is still rounded once.
        (F16 | BF16, _) | (Bool | I8 | I16 | U8 | U16, F16 | BF16) => by_way_of(F32, input, output),
        (_, F16 | BF16) => with_dtype!(from, T in [I32 I64 U32 U64 F64 C64 C128] => {
            with_dtype!(to, U in [F16 BF16] => each::<false, T, U>(input, output, convert))
        }),
        (C64 | C128, _) => with_dtype!(from, T in [C64 C128] => match to {
            Bool | C64 | C128 | F64 => {
                with_dtype!(to, U in [Bool C64 C128 F64] => each::<false, T, U>(input, output, convert));
            }
            _ => by_way_of(F64, input, output),
        }),
        (F32, C64) => each::<false, f32, num_complex::Complex<f32>>(input, output, convert),
        (F64, C128) => each::<false, f64, num_complex::Complex<f64>>(input, output, convert),
        (_, C64) => by_way_of(F32, input, output),
        (_, C128) => by_way_of(F64, input, output),
        (F32, F64) => each::<true, f32, f64>(input, output, convert),
        (F64, F32) => each::<true, f64, f32>(input, output, convert),
        (Bool | U8 | I32, F32) => {
            with_dtype!(from, T in [Bool U8 I32] => each::<true, T, f32>(input, output, convert));
        }
        (F32, I32) => truncate(input, output),
        (F32, I8 | I16 | U8 | U16) => through(I32, to, &saturate, &[input], output),
        // A sum of these widens each one.
        (Bool | U8, I64) => with_dtype!(from, T in [Bool U8] => each::<true, T, i64>(input, output, convert)),
        (F32 | F64, _) => with_dtype!(from, T in [F32 F64] => {
            with_dtype!(to, U in bits => each::<false, T, U>(input, output, convert))
        }),
        // An integer's bits do not depend on whether it is signed.
        _ => with_dtype!(from, T in bits => {
            let to = if to.is_integer() { to.carrier() } else { to };
            with_dtype!(to, U in [Bool U8 U16 U32 U64 F32 F64] => each::<false, T, U>(input, output, convert))
        }),
    }
}

#[inline(never)]
fn each<const WIDE: bool, T: Element, U: Element>(
    input: Slice<'_>,
    output: &mut Output<'_>,
    convert: impl Fn(&T) -> U,
) {
    vectorized::<WIDE, _>(
        #[inline(always)]
        || output.writer().extend(input.get().iter().map(convert)),
    );
}

/// The compiler does not vectorise a saturating `as`.
fn truncate(input: Slice<'_>, output: &mut Output<'_>) {
    #[inline(always)]
    fn on<S: Simd>(simd: S, input: &[f32], output: &mut Output<'_>) {
        let (registers, mut writer) = (input.chunks_exact(S::f32s::LEN), output.writer());
        let tail = registers.remainder();
        for register in registers {
            writer.extend_from_slice(
                S::f32s::from_slice(simd, register).to_int_precise::<S::i32s>().as_slice(),
            );
        }
        writer.extend(tail.iter().map(convert::<f32, i32>));
    }
    dispatch!(simd => on(simd.portable(), input.get(), output));
}

/// Narrows `i32` to the output's dtype, stopping at its limits as a float's cast does.
fn saturate(inputs: &[Slice<'_>], output: &mut Output<'_>) {
    with_dtype!(output.dtype(), U in [I8 I16 U8 U16] => {
        each::<false, i32, U>(inputs[0], output, |&x| x.clamp(U::MIN.into(), U::MAX.into()) as U);
    });
}

#[inline(never)]
fn by_way_of(middle: DType, input: Slice<'_>, output: &mut Output<'_>) {
    through(middle, output.dtype(), &kernel, &[input], output);
}
