//! Conversions between half precision and `f32`, a slice at a time, and the arithmetic that is fused with them.
//!
//! The `half` crate's own make a call for each register of `f16` on x86, and have branches for `bf16`.

use half::f16;
use half::slice::HalfFloatSliceExt;

use super::kernel::BLOCK;
use crate::cpu::machine::isa::vectorized;
use crate::dtype::{BinaryOp, DType};
#[cfg(target_arch = "x86_64")]
use crate::math::Avx512;
use crate::storage::{Output, Slice};

pub(crate) fn widen(input: Slice<'_>, output: &mut Output<'_>) {
    #[cfg(target_arch = "x86_64")]
    let input = x86::whole_registers(x86::widen, x86::widest_registers(Avx512::widen, input, output), output);
    let mut writer = output.writer();
    input.get::<f16>().chunks(BLOCK).for_each(|block| block.convert_to_f32_slice(writer.slots(block.len())));
}

pub(crate) fn narrow(input: Slice<'_>, output: &mut Output<'_>) {
    #[cfg(target_arch = "x86_64")]
    let input =
        x86::whole_registers(x86::narrow, x86::widest_registers(Avx512::narrow, input, output), output);
    let mut writer = output.writer::<f16>();
    input.get().chunks(BLOCK).for_each(|block| writer.slots(block.len()).convert_from_f32_slice(block));
}

#[inline(always)]
pub(super) fn from_bf16(&bits: &u16) -> f32 {
    f32::from_bits(u32::from(bits) << 16)
}

/// Rounds to the nearest, with ties to even. A NaN stays one.
#[inline(always)]
pub(super) fn to_bf16(x: &f32) -> u16 {
    let bits = x.to_bits();
    (if x.is_nan() { bits | 0x40_0000 } else { bits + 0x7fff + (bits >> 16 & 1) } >> 16) as u16
}

/// Appends `op` of some first pairs of half precision, if it is `Add`, `Sub`, `Mul` or `Div`. Returns how many.
pub(crate) fn arithmetic(op: BinaryOp, inputs: &[Slice<'_>], output: &mut Output<'_>) -> usize {
    let (a, b) = (inputs[0].get::<u16>(), inputs[1].get::<u16>());
    macro_rules! of_bf16 {
        ($operator:tt) => {
            vectorized::<256, _>(#[inline(always)] || output.writer().zip(a, b, |a, b| to_bf16(&(from_bf16(a) $operator from_bf16(b)))))
        };
    }
    match (op, inputs[0].dtype()) {
        (BinaryOp::Add, DType::BF16) => of_bf16!(+),
        (BinaryOp::Sub, DType::BF16) => of_bf16!(-),
        (BinaryOp::Mul, DType::BF16) => of_bf16!(*),
        (BinaryOp::Div, DType::BF16) => of_bf16!(/),
        #[cfg(target_arch = "x86_64")]
        (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Div, _) => {
            let Ok(avx2) = crate::cpu::machine::isa::avx2() else { return 0 };
            x86::arithmetic(avx2, op, a.as_chunks().0, b.as_chunks().0, output);
            return a.len() / 8 * 8;
        }
        _ => return 0,
    }
    a.len()
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::{_MM_FROUND_TO_NEAREST_INT, _mm256_cvtph_ps, _mm256_cvtps_ph};

    use fearless_simd::prelude::*;
    use fearless_simd::{Avx2, f32x8, kernel, u16x8};

    use crate::cpu::machine::isa::{Level, avx2, level};
    use crate::dtype::{BinaryOp, Element};
    use crate::math::{Avx512, Isa};
    use crate::storage::{Output, Slice};

    kernel!(
        pub(crate) fn arithmetic(
            avx2: Avx2,
            op: BinaryOp,
            a: &[[u16; 8]],
            b: &[[u16; 8]],
            output: &mut Output<'_>,
        ) {
            let b = &b[..a.len()];
            output.writer::<u16>().extend_arrays::<8>(a.len(), |k| {
                let a: f32x8<_> = _mm256_cvtph_ps(u16x8::load_array(avx2, a[k]).into()).simd_into(avx2);
                let b: f32x8<_> = _mm256_cvtph_ps(u16x8::load_array(avx2, b[k]).into()).simd_into(avx2);
                let wide = match op {
                    BinaryOp::Add => a + b,
                    BinaryOp::Sub => a - b,
                    BinaryOp::Mul => a * b,
                    _ => a / b,
                };
                u16x8::simd_from(avx2, _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(wide.into())).into()
            });
        }
    );

    /// Runs `convert` if the processor can, and returns the elements that are left.
    pub(crate) fn widest_registers<'a, T: Element, U: Element>(
        convert: impl Fn(Avx512, &[T; 16]) -> [U; 16],
        input: Slice<'a>,
        output: &mut Output<'_>,
    ) -> Slice<'a> {
        let Level::Avx512(isa) = level() else { return input };
        let (registers, rest) = input.get::<T>().as_chunks();
        isa.enable(
            #[inline(always)]
            || {
                output.writer().extend_arrays(
                    registers.len(),
                    #[inline(always)]
                    |k| convert(isa, &registers[k]),
                )
            },
        );
        input.part(input.len() - rest.len(), rest.len())
    }

    /// As [`widest_registers`], with AVX2.
    pub(crate) fn whole_registers<'a>(
        convert: fn(Avx2, Slice<'_>, &mut Output<'_>),
        input: Slice<'a>,
        output: &mut Output<'_>,
    ) -> Slice<'a> {
        let Ok(avx2) = avx2() else { return input };
        convert(avx2, input, output);
        input.part(input.len() / 8 * 8, input.len() % 8)
    }

    kernel!(
        pub(crate) fn widen(avx2: Avx2, input: Slice<'_>, output: &mut Output<'_>) {
            let registers = input.get::<u16>().as_chunks().0;
            output.writer::<f32>().extend_arrays::<8>(registers.len(), |k| {
                f32x8::simd_from(avx2, _mm256_cvtph_ps(u16x8::load_array(avx2, registers[k]).into())).into()
            });
        }
    );

    kernel!(
        pub(crate) fn narrow(avx2: Avx2, input: Slice<'_>, output: &mut Output<'_>) {
            let registers = input.get::<f32>().as_chunks().0;
            output.writer::<u16>().extend_arrays::<8>(registers.len(), |k| {
                let wide = f32x8::load_array(avx2, registers[k]);
                u16x8::simd_from(avx2, _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(wide.into())).into()
            });
        }
    );
}
