//! The product of floats with the transpose of a quantised weight, by integer dot products.
//!
//! The input is rounded to 8 bits, with a scale for each 32 elements. The weight is read where it lies.

// Each module imports only from those above it.
mod registers;

mod formats;

mod inputs;

mod dots;
mod panel;

use fearless_simd::Simd;

use self::formats::{Format, Nibbles, Octets, Sextets, SuperNibbles};
use self::registers::{UNIT, units};
use crate::backend::quantized::{BlockFormat, Blocks};
use crate::backend::{Array, Cpu};
use crate::cpu::linalg::block::{BlockMut, Grid, Place};
use crate::cpu::linalg::gemm::{Heap, part_len};
use crate::cpu::machine::threads::{Units, threads_for};
use crate::dtype::DType;
use crate::error::Result;

/// With this many rows of input, unpacking the weight once repays its transposition.
const MANY_ROWS: usize = 12;

/// `x` is a matrix of `f32` with as many columns as `weight`. Neither is empty. The result is `f32` and contiguous.
pub(crate) fn product(x: &Array<Cpu>, weight: &Blocks) -> Result<Array<Cpu>> {
    let x = &x.clone().contiguous()?;
    // A row must fill a register.
    #[cfg(target_arch = "x86_64")]
    {
        use crate::cpu::machine::isa::{Level, avx2, level};
        let (best, len) = (fearless_simd::Level::new(), weight.columns / UNIT);
        match (level(), best.as_avx512(), avx2()) {
            (Level::Avx512(_), Some(simd), _) if len >= 4 => with(simd, x, weight),
            (.., Ok(simd)) if len >= 2 => with(simd, x, weight),
            _ => with(best.as_sse2().expect("it is the baseline"), x, weight),
        }
    }
    #[cfg(target_arch = "x86")]
    return with(fearless_simd::Level::new().as_sse2().expect("it is the baseline"), x, weight);
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    crate::cpu::machine::isa::choose!(simd => with(simd, x, weight))
}

fn with<S: Simd>(simd: S, x: &Array<Cpu>, weight: &Blocks) -> Result<Array<Cpu>> {
    let kernels = match weight.format {
        BlockFormat::Q8_0 => Kernels::of::<Octets>(),
        BlockFormat::Q4_0 => Kernels::of::<Nibbles<18, 2>>(),
        BlockFormat::Q4_1 => Kernels::of::<Nibbles<20, 4>>(),
        BlockFormat::Q5_0 => Kernels::of::<Nibbles<22, 6>>(),
        BlockFormat::Q5_1 => Kernels::of::<Nibbles<24, 8>>(),
        BlockFormat::Q4_K => Kernels::of::<SuperNibbles<144>>(),
        BlockFormat::Q5_K => Kernels::of::<SuperNibbles<176>>(),
        BlockFormat::Q6_K => Kernels::of::<Sextets>(),
        BlockFormat::F32 | BlockFormat::F16 | BlockFormat::BF16 => {
            unreachable!("plain formats have no blocks")
        }
    };
    let (rows, len) = (x.dims()[0], weight.columns / UNIT);
    let (values, words) = (
        x.as_slice::<f32>().expect("it is contiguous"),
        len.div_ceil(units::<S>()) * inputs::group_len::<S>(),
    );
    let rounded = Array::build(DType::U32, &[rows, words], |output| {
        Units { count: rows, len: words, work: 2 * x.len() }.fill(output, &|rows, output| {
            let mut writer = output.writer::<u32>();
            for row in rows {
                inputs::round(
                    simd,
                    &values[row * weight.columns..][..weight.columns],
                    kernels.rounding,
                    writer.slots(words),
                );
            }
            Ok(())
        })
    })?;
    let bytes = weight.bytes.as_slice::<u8>().expect("blocks are contiguous");
    let rounded = rounded.as_slice().expect("it is new");
    let job = Job { simd, kernels, bytes, row_len: bytes.len() / weight.rows, rounded, words, len };

    // A byte of the weight takes about as long to come from memory as two additions in the cache.
    let threads = threads_for((2 * bytes.len()).max(rows.saturating_mul(weight.rows * len)));
    let block = if rows >= MANY_ROWS {
        [part_len(rows, 512, panel::height::<S>()), panel::width::<S>()]
    } else {
        [rows, weight.rows.div_ceil(if threads > 1 { 2 * threads } else { 1 }).next_multiple_of(16)]
    };
    Array::build(DType::F32, &[rows, weight.rows], |output| {
        Grid { count: 1, dims: [rows, weight.rows], block }.fill::<f32>(output, threads, &|blocks| {
            let panel = &mut Heap::default();
            blocks.try_for_each(&mut |place, results| {
                results.fill_with_zeros();
                if rows >= MANY_ROWS {
                    return job.by_panel(place, results, panel);
                }
                job.by_dots(place, results);
                Ok(())
            })
        })
    })
}

/// The loops of one format.
struct Kernels<S> {
    rounding: (i32, formats::Extra),
    dots: fn(S, &[u8], usize, &[u32], &mut BlockMut<'_, f32>),
    unpack: fn(S, &[u8], usize, &mut [f32]),
    tile: panel::Kernel<S>,
}

impl<S: Simd> Kernels<S> {
    fn of<F: Format>() -> Self {
        let rounding = (F::offset::<S>(), F::EXTRA);
        Self {
            rounding,
            dots: dots::multiply::<F, S>,
            unpack: panel::unpack::<F, S>,
            tile: panel::kernel::<F, S>(),
        }
    }
}

struct Job<'a, S> {
    simd: S,
    kernels: Kernels<S>,
    /// The weight, and the bytes of each of its rows.
    bytes: &'a [u8],
    row_len: usize,
    /// The input, and the words of each of its rows.
    rounded: &'a [u32],
    words: usize,
    /// The units in a row.
    len: usize,
}

impl<S: Simd> Job<'_, S> {
    fn weights(&self, first: usize, count: usize) -> &[u8] {
        &self.bytes[first * self.row_len..][..count * self.row_len]
    }

    fn input(&self, row: usize) -> &[u32] {
        &self.rounded[row * self.words..][..self.words]
    }

    /// The block has all the rows.
    fn by_dots(&self, Place { corner: [_, left], .. }: Place, results: &mut BlockMut<'_, f32>) {
        (self.kernels.dots)(
            self.simd,
            self.weights(left, results.dims()[1]),
            self.len,
            self.rounded,
            results,
        );
    }

    fn by_panel(
        &self,
        Place { corner: [top, left], .. }: Place,
        results: &mut BlockMut<'_, f32>,
        panel: &mut Heap,
    ) -> Result<()> {
        let ([rows, columns], panel) = (results.dims(), panel.slots::<f32>(panel::panel_len::<S>(self.len))?);
        (self.kernels.unpack)(self.simd, self.weights(left, columns), self.len, panel);
        let mut tile = [0.0; _];
        for first in (0..rows).step_by(panel::height::<S>()) {
            // Missing rows repeat the last.
            let inputs = std::array::from_fn(|row| self.input(top + (first + row).min(rows - 1)));
            (self.kernels.tile)(self.simd, panel, inputs, self.len, &mut tile);
            for (row, sums) in (first..rows).zip(tile.as_chunks::<32>().0).take(panel::height::<S>()) {
                match results.row(row) {
                    results if columns == 32 => results[..32].copy_from_slice(sums),
                    results => results.copy_from_slice(&sums[..columns]),
                }
            }
        }
        Ok(())
    }
}
