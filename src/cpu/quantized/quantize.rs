//! Making blocks of values. `dequantize.rs` describes the bytes.
//!
//! The blocks of 32 follow the formulas that define them, so they are the same bytes as llama.cpp's. The K formats leave
//! the choice of scales open.

use half::f16;

use super::fit::{Levels, extreme, inverse, nearest, range};
use crate::backend::{Array, BlockFormat, Cpu, Packed, Term, UnaryOp};
use crate::cpu::machine::threads::{Cost, Units};
use crate::dtype::DType;
use crate::error::{Error, Result, error};
use crate::storage::index_at;

/// Writes the block of finite values over zeros. It gives `None` if a scale overflows.
type Kernel = fn(&[f32], &mut [u8]) -> Option<()>;

/// So many elements are converted to contiguous `f32` at a time, if the rows are short enough.
const STRIP: usize = 1 << 20;

/// `x` holds real floats.
pub(crate) fn quantize(x: Array<Cpu>, format: BlockFormat) -> Result<Packed> {
    let kernel: Kernel = match format {
        BlockFormat::F32 | BlockFormat::F16 | BlockFormat::BF16 => return plain(x, format),
        BlockFormat::Q8_0 => octets,
        BlockFormat::Q4_0 | BlockFormat::Q4_1 | BlockFormat::Q5_0 | BlockFormat::Q5_1 => nibbles,
        BlockFormat::Q4_K | BlockFormat::Q5_K => super_nibbles,
        BlockFormat::Q6_K => sextets,
    };
    let [len, size] = format.block();
    let data = Array::build(DType::U8, &format.stored_dims(x.dims())?, |output| {
        let columns = x.dims()[x.rank() - 1];
        let (rows, height) = (x.len() / columns, (STRIP / columns).max(1));
        let matrix = x.clone().reshape(&[rows, columns])?;
        (0..rows).step_by(height).try_for_each(|top| {
            let strip =
                matrix.clone().narrow(0, top, height.min(rows - top)).cast(DType::F32)?.contiguous()?;
            let values = strip.as_slice::<f32>().expect("it is contiguous");
            let units = Units { count: values.len() / len, len: size, work: Cost::HEAVY.of(values.len()) };
            units.fill(output, &|blocks, output| {
                let mut writer = output.writer::<u8>();
                for start in blocks.map(|block| block * len) {
                    let (values, block) = (&values[start..][..len], writer.slots(size));
                    block.fill(0);
                    if !values.iter().fold(true, |all, value| all & value.is_finite())
                        || kernel(values, block).is_none()
                    {
                        return Err(unfit(values, top * columns + start, x.dims(), format));
                    }
                }
                Ok(())
            })
        })
    })?;
    Packed::new(format, data)
}

/// Rounds to a plain format. NaN and the infinities are kept, but no finite value may become one.
fn plain(x: Array<Cpu>, format: BlockFormat) -> Result<Packed> {
    let data = x.clone().cast(format.dtype())?;
    if data.dtype.upcast(x.dtype) != Some(data.dtype) {
        let overflows = Term::of(&data).unary(UnaryOp::IsInfinite) & Term::of(&x).unary(UnaryOp::IsFinite);
        if let Some(at) = overflows.0?.elements::<bool>().position(|&overflows| overflows) {
            let value = x.clone().reshape(&[x.len()])?.narrow(0, at, 1).cast(DType::F64)?;
            let value = value.elements::<f64>().next().expect("it has one element");
            return Err(error!(
                Value,
                "{format} cannot hold the value {value:?} at {:?}",
                index_at(at, x.dims())
            ));
        }
    }
    Packed::new(format, data)
}

/// Blames the greatest value of the block that starts at the row-major position `start`.
#[cold]
fn unfit(values: &[f32], start: usize, dims: &[usize], format: BlockFormat) -> Error {
    let at = (0..values.len()).rev().max_by_key(|&at| values[at].abs().to_bits()).unwrap_or(0);
    error!(Value, "{format} cannot hold the value {:?} at {:?}", values[at], index_at(start + at, dims))
}

/// Writes `value` as an `f16` unless it overflows, and returns it as rounded.
fn put_half(block: &mut [u8], at: usize, value: f32) -> Option<f32> {
    let half = f16::from_f32(value);
    block[at..at + 2].copy_from_slice(&half.to_le_bytes());
    half.is_finite().then(|| half.to_f32())
}

/// As [`put_half`], for a factor whose small multiples must reach as far as those of `value`, even if it is subnormal.
fn put_factor(block: &mut [u8], at: usize, value: f32) -> Option<f32> {
    let half = f16::from_f32(value);
    let falls_short = !half.is_normal() && half.to_f32().abs() < value.abs();
    put_half(block, at, f16::from_bits(half.to_bits() + u16::from(falls_short)).to_f32())
}

fn octets(values: &[f32], block: &mut [u8]) -> Option<()> {
    let scale = extreme(values).abs() / 127.0;
    let factor = inverse(scale);
    for (byte, value) in block[2..].iter_mut().zip(values) {
        // Halves round away from zero. The sum is exact in double precision.
        *byte = (f64::from(value * factor) + 0.5f64.copysign((*value).into())) as i8 as u8;
    }
    put_half(block, 0, scale).map(drop)
}

fn nibbles(values: &[f32], block: &mut [u8]) -> Option<()> {
    let size = block.len();
    let (has_minimum, top) = (size.is_multiple_of(4), if size > 20 { 31u8 } else { 15 });
    let (scale, origin, offset) = if has_minimum {
        let [least, most] = range(values);
        put_half(block, 2, least)?;
        ((most - least) / f32::from(top), least, 0.0)
    } else {
        let half = f32::from(top / 2 + 1);
        (extreme(values) / -half, 0.0, half)
    };
    let (factor, mut fifths) = (inverse(scale), 0);
    for (i, value) in values.iter().enumerate() {
        let number = top.min(((value - origin) * factor + (offset + 0.5)) as u8);
        block[size - 16 + i % 16] |= (number & 15) << (i / 16 * 4);
        fifths |= u32::from(number >> 4) << i;
    }
    if size > 20 {
        block[size - 20..size - 16].copy_from_slice(&fifths.to_le_bytes());
    }
    put_half(block, 0, scale).map(drop)
}

/// The multiple of `factor` that is nearest to `value`, and those on either side, as integers within `limits`.
fn codes_near(value: f32, factor: f32, limits: [f32; 2]) -> [f32; 3] {
    [0.0, -1.0, 1.0].map(|step| nearest(value * inverse(factor) + step, limits))
}

fn super_nibbles(values: &[f32], block: &mut [u8]) -> Option<()> {
    let (size, parts) = (block.len(), values.as_chunks::<32>().0);
    let fits: [_; 8] =
        std::array::from_fn(|part| Levels::rising(&parts[part], if size > 144 { 31.0 } else { 15.0 }));
    let factor = put_factor(block, 0, extreme(&fits.map(|fit| fit.scale)) / 63.0)?;
    let depth_factor = put_factor(block, 2, extreme(&fits.map(|fit| fit.depth)) / 63.0)?;
    for (part, (values, fit)) in parts.iter().zip(fits).enumerate() {
        let levels =
            |[scale, depth]: [f32; 2]| Levels { scale: factor * scale, depth: depth_factor * depth, ..fit };
        let (scales, depths) =
            (codes_near(fit.scale, factor, [0.0, 63.0]), codes_near(fit.depth, depth_factor, [0.0, 63.0]));
        let best = Levels::best(values, (0..9).map(|pair| [scales[pair / 3], depths[pair % 3]]), levels);
        let (codes, [scale, depth]) = (&mut block[4..16], best.map(|code| code as u8));
        if part < 4 {
            (codes[part], codes[part + 4]) = (scale, depth);
        } else {
            codes[part + 4] = scale & 15 | depth << 4;
            codes[part - 4] |= scale >> 4 << 6;
            codes[part] |= depth >> 4 << 6;
        }
        let round = levels(best).rounding();
        for (i, &value) in values.iter().enumerate() {
            let number = round(value) as u8;
            block[size - 128 + part / 2 * 32 + i] |= (number & 15) << (part % 2 * 4);
            // This is zero in Q4_K, whose nibbles start here.
            block[16 + i] |= number >> 4 << part;
        }
    }
    Some(())
}

fn sextets(values: &[f32], block: &mut [u8]) -> Option<()> {
    let parts = values.as_chunks::<16>().0;
    let fits: [_; 16] = std::array::from_fn(|part| Levels::centred(&parts[part], 32.0));
    let factor = put_factor(block, 208, extreme(&fits.map(|fit| fit.scale)) / -128.0)?;
    for (part, (values, fit)) in parts.iter().zip(fits).enumerate() {
        let levels = |code: f32| Levels { scale: factor * code, ..fit };
        let best = Levels::best(values, codes_near(fit.scale, factor, [-128.0, 127.0]), levels);
        block[192 + part] = best as i8 as u8;
        let round = levels(best).rounding();
        for (i, &value) in values.iter().enumerate() {
            let number = (round(value) + 32.0) as u8;
            block[part / 8 * 64 + part % 4 * 16 + i] |= (number & 15) << (part & 4);
            block[128 + part / 8 * 32 + part % 2 * 16 + i] |= number >> 4 << (part & 6);
        }
    }
    Some(())
}
