//! Conversions between `f16` and `f32`, a slice at a time.
//!
//! The `half` crate's own use the processor's instructions too, but on x86 through a call for each register.

use half::f16;
use half::slice::HalfFloatSliceExt;

use super::kernel::BLOCK;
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

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::{_MM_FROUND_TO_NEAREST_INT, _mm256_cvtph_ps, _mm256_cvtps_ph};

    use fearless_simd::prelude::*;
    use fearless_simd::{Avx2, f32x8, kernel, u16x8};

    use crate::cpu::machine::isa::{Level, level};
    use crate::math::Isa;
    use crate::storage::{Output, Slice};

    /// Runs `convert` if the processor can, and returns the elements that are left.
    pub(crate) fn whole_registers<'a>(
        convert: fn(Avx2, Slice<'_>, &mut Output<'_>),
        input: Slice<'a>,
        output: &mut Output<'_>,
    ) -> Slice<'a> {
        let avx2 = match level() {
            Level::Avx512(isa) => isa.portable(),
            Level::Avx2(isa) => isa,
            Level::Sse2(_) => return input,
        };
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
