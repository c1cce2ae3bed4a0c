//! Conversions between `f16` and `f32`, a slice at a time, and the arithmetic that is fused with them.
//!
//! The `half` crate's own use the processor's instructions too, but on x86 through a call for each register.

use half::f16;
use half::slice::HalfFloatSliceExt;

use super::kernel::BLOCK;
use crate::dtype::BinaryOp;
use crate::storage::{Output, Slice};

pub(crate) fn widen(input: Slice<'_>, output: &mut Output<'_>) {
    #[cfg(target_arch = "x86_64")]
    let input = x86::whole_registers(x86::widen, input, output);
    let mut writer = output.writer();
    input.get::<f16>().chunks(BLOCK).for_each(|block| block.convert_to_f32_slice(writer.slots(block.len())));
}

pub(crate) fn narrow(input: Slice<'_>, output: &mut Output<'_>) {
    #[cfg(target_arch = "x86_64")]
    let input = x86::whole_registers(x86::narrow, input, output);
    let mut writer = output.writer::<f16>();
    input.get().chunks(BLOCK).for_each(|block| writer.slots(block.len()).convert_from_f32_slice(block));
}

/// Appends `op`, which is `Add`, `Sub`, `Mul` or `Div`, of some first pairs of `f16`. Returns how many.
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
pub(crate) fn arithmetic(op: BinaryOp, inputs: &[Slice<'_>], output: &mut Output<'_>) -> usize {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = x86::avx2() {
        x86::arithmetic(avx2, op, inputs[0].get(), inputs[1].get(), output);
        return inputs[0].len() / 8 * 8;
    }
    0
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::{_MM_FROUND_TO_NEAREST_INT, _mm256_cvtph_ps, _mm256_cvtps_ph};

    use fearless_simd::prelude::*;
    use fearless_simd::{Avx2, f32x8, kernel, u16x8};

    use crate::cpu::machine::isa::{Level, level};
    use crate::dtype::BinaryOp;
    use crate::math::Isa;
    use crate::storage::{Output, Slice};

    pub(crate) fn avx2() -> Option<Avx2> {
        match level() {
            Level::Avx512(isa) => Some(isa.portable()),
            Level::Avx2(isa) => Some(isa),
            Level::Sse2(_) => None,
        }
    }

    kernel!(
        pub(crate) fn arithmetic(avx2: Avx2, op: BinaryOp, a: &[u16], b: &[u16], output: &mut Output<'_>) {
            let mut writer = output.writer::<u16>();
            for (&a, &b) in a.as_chunks().0.iter().zip(b.as_chunks().0) {
                let a: f32x8<_> = _mm256_cvtph_ps(u16x8::load_array(avx2, a).into()).simd_into(avx2);
                let b: f32x8<_> = _mm256_cvtph_ps(u16x8::load_array(avx2, b).into()).simd_into(avx2);
                let wide = match op {
                    BinaryOp::Add => a + b,
                    BinaryOp::Sub => a - b,
                    BinaryOp::Mul => a * b,
                    _ => a / b,
                };
                let bits = _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(wide.into());
                writer.extend_from_slice(u16x8::simd_from(avx2, bits).as_slice());
            }
        }
    );

    /// Runs `convert` if the processor can, and returns the elements that are left.
    pub(crate) fn whole_registers<'a>(
        convert: fn(Avx2, Slice<'_>, &mut Output<'_>),
        input: Slice<'a>,
        output: &mut Output<'_>,
    ) -> Slice<'a> {
        let Some(avx2) = avx2() else { return input };
        convert(avx2, input, output);
        input.part(input.len() / 8 * 8, input.len() % 8)
    }

    kernel!(
        pub(crate) fn widen(avx2: Avx2, input: Slice<'_>, output: &mut Output<'_>) {
            let mut writer = output.writer::<f32>();
            for &bits in input.get::<u16>().as_chunks().0 {
                let wide: f32x8<_> = _mm256_cvtph_ps(u16x8::load_array(avx2, bits).into()).simd_into(avx2);
                writer.extend_from_slice(wide.as_slice());
            }
        }
    );

    kernel!(
        pub(crate) fn narrow(avx2: Avx2, input: Slice<'_>, output: &mut Output<'_>) {
            let mut writer = output.writer::<u16>();
            for &wide in input.get::<f32>().as_chunks().0 {
                let bits = _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(f32x8::load_array(avx2, wide).into());
                writer.extend_from_slice(u16x8::simd_from(avx2, bits).as_slice());
            }
        }
    );
}
