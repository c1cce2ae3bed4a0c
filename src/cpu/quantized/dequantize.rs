//! The values of blocks. Each product is rounded where llama.cpp rounds it, so the bits are the same.

use half::f16;

use crate::backend::{Array, BlockFormat, Cpu, Packed};
use crate::cpu::machine::isa::vectorized;
use crate::cpu::machine::threads::Units;
use crate::dtype::DType;
use crate::error::Result;
use crate::storage::Output;

/// The result is `f32`.
pub(crate) fn dequantize(weight: &Packed) -> Result<Array<Cpu>> {
    let kernel = match weight.format {
        BlockFormat::F32 | BlockFormat::F16 | BlockFormat::BF16 => {
            return weight.data.clone().cast(DType::F32);
        }
        BlockFormat::Q8_0 => octets,
        BlockFormat::Q4_0 => nibbles::<18>,
        BlockFormat::Q4_1 => nibbles::<20>,
        BlockFormat::Q5_0 => nibbles::<22>,
        BlockFormat::Q5_1 => nibbles::<24>,
        BlockFormat::Q4_K => super_nibbles::<144>,
        BlockFormat::Q5_K => super_nibbles::<176>,
        BlockFormat::Q6_K => sextets,
    };
    let (data, [len, size]) = (weight.data.clone().contiguous()?, weight.format.block());
    Array::build(DType::F32, &weight.dims, |output| {
        let bytes = data.as_slice::<u8>().expect("it is contiguous");
        Units { count: bytes.len() / size, len, work: output.remaining() }.fill(output, &|blocks, output| {
            kernel(&bytes[blocks.start * size..blocks.end * size], output);
            Ok(())
        })
    })
}

#[inline(always)]
fn half_at(block: &[u8], at: usize) -> f32 {
    f16::from_le_bytes([block[at], block[at + 1]]).to_f32_const()
}

/// Appends the `LEN` values that `decode` writes for each block.
#[inline(always)]
fn each_block<const SIZE: usize, const LEN: usize>(
    bytes: &[u8],
    output: &mut Output<'_>,
    decode: impl Fn(&[u8; SIZE], &mut [f32; LEN]),
) {
    vectorized::<256, _>(
        #[inline(always)]
        || {
            let mut writer = output.writer::<f32>();
            for block in bytes.as_chunks().0 {
                decode(block, writer.slots(LEN).as_mut_array().expect("it is as long"));
            }
        },
    );
}

/// Q8_0: a scale, and 32 signed bytes.
fn octets(bytes: &[u8], output: &mut Output<'_>) {
    each_block::<34, 32>(
        bytes,
        output,
        #[inline(always)]
        |&block, values| {
            let scale = half_at(&block, 0);
            for i in 0..32 {
                values[i] = f32::from(block[2 + i] as i8) * scale;
            }
        },
    );
}

/// Q4_0 to Q5_1: a scale, a minimum if any, 32 fifth bits if any, and 16 bytes with the first 16 numbers in their low halves.
fn nibbles<const SIZE: usize>(bytes: &[u8], output: &mut Output<'_>) {
    each_block::<SIZE, 32>(
        bytes,
        output,
        #[inline(always)]
        |&block, values| {
            let (has_minimum, has_fifths) = (SIZE.is_multiple_of(4), SIZE > 20);
            let (scale, minimum) = (half_at(&block, 0), half_at(&block, 2));
            let fifths = if has_fifths {
                u32::from_le_bytes(std::array::from_fn(|i| block[SIZE - 20 + i]))
            } else {
                0
            };
            let mut low = [0; 32];
            for i in 0..16 {
                (low[i], low[16 + i]) = (block[SIZE - 16 + i] & 15, block[SIZE - 16 + i] >> 4);
            }
            for i in 0..32 {
                let number = i32::from(low[i]) | ((fifths >> i & 1) << 4) as i32;
                values[i] = match has_minimum {
                    true => number as f32 * scale + minimum,
                    false => (number - if has_fifths { 16 } else { 8 }) as f32 * scale,
                };
            }
        },
    );
}

/// Q4_K and Q5_K: two factors, 12 bytes with a 6-bit scale and minimum for each 32 numbers, 32 bytes of fifth bits if any, and
/// 128 bytes, of which each 32 hold 64 numbers.
fn super_nibbles<const SIZE: usize>(bytes: &[u8], output: &mut Output<'_>) {
    each_block::<SIZE, 256>(
        bytes,
        output,
        #[inline(always)]
        |&block, values| {
            let (factors, codes) = ([half_at(&block, 0), half_at(&block, 2)], &block[4..16]);
            for (part, values) in values.as_chunks_mut::<32>().0.iter_mut().enumerate() {
                let [scale, minimum] = match part {
                    ..4 => [codes[part] & 63, codes[part + 4] & 63],
                    _ => [
                        codes[part + 4] & 15 | codes[part - 4] >> 6 << 4,
                        codes[part + 4] >> 4 | codes[part] >> 6 << 4,
                    ],
                };
                let (scale, minimum) = (factors[0] * f32::from(scale), factors[1] * f32::from(minimum));
                let low = &block[SIZE - 128 + part / 2 * 32..][..32];
                for i in 0..32 {
                    let fifth = if SIZE > 144 { i32::from(block[16 + i]) >> part & 1 } else { 0 };
                    values[i] =
                        scale * (i32::from(low[i]) >> (part % 2 * 4) & 15 | fifth << 4) as f32 - minimum;
                }
            }
        },
    );
}

/// Q6_K: for each 128 numbers 64 bytes of nibbles, then for each 128 numbers 32 bytes of two more bits, a signed byte that
/// scales each 16 numbers, and a factor.
fn sextets(bytes: &[u8], output: &mut Output<'_>) {
    each_block::<210, 256>(
        bytes,
        output,
        #[inline(always)]
        |&block, values| {
            let factor = half_at(&block, 208);
            for (part, values) in values.as_chunks_mut::<32>().0.iter_mut().enumerate() {
                let scales = [192, 193].map(|at| factor * f32::from(block[at + 2 * part] as i8));
                let low = &block[part / 4 * 64 + part % 2 * 32..][..32];
                let high = &block[128 + part / 4 * 32..][..32];
                let mut numbers = [0; 32];
                for i in 0..32 {
                    numbers[i] =
                        (low[i] >> (part % 4 / 2 * 4) & 15 | (high[i] >> (part % 4 * 2) & 3) << 4) as i8 - 32;
                }
                for i in 0..32 {
                    values[i] = scales[i / 16] * f32::from(numbers[i]);
                }
            }
        },
    );
}
