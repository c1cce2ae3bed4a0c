//! A few vectors times a large matrix in half precision, as in decoding. The matrix passes by once, and is widened in registers.

use super::batch::Batch;
use crate::cpu::linalg::matrix::Matrix;
use crate::cpu::machine::isa::choose;
use crate::cpu::machine::prefetch::prefetch_far;
use crate::cpu::machine::threads::Units;
use crate::cpu::traversal::reader::Block;
use crate::dtype::DType;
use crate::error::Result;
use crate::math::{Isa, Register, Vector};
use crate::storage::Output;

/// With more vectors, packing the matrix repays itself.
const FEW: usize = 12;

/// The rows of the matrix that share each load of a vector. Each is from another part of the matrix, so that memory is read in a few
/// long streams, which the processor foresees.
const HEIGHT: usize = 4;

/// The most terms in a row. Each lane adds its share of them in one sequence.
const DEPTH: usize = 16 << 10;

/// How many elements ahead each stream is prefetched.
const AHEAD: usize = 512;

/// The vectors and the weight, each with a row for each sum; and whether the weight is the left operand.
fn roles<'a>([a, b]: [Matrix<'a>; 2]) -> (Matrix<'a>, Matrix<'a>, bool) {
    if a.rows > b.columns { (b.transposed(), a, true) } else { (a, b.transposed(), false) }
}

pub(super) fn takes(batch: &Batch<'_>) -> bool {
    let (vectors, weight, _) = roles([batch.a, batch.b]);
    let is_large = weight.rows >= 4 * HEIGHT && (64..=DEPTH).contains(&weight.columns);
    let is_narrow = weight.values.dtype().is_half() && vectors.values.dtype() != DType::F64;
    is_narrow && is_large && weight.column_stride == 1 && vectors.rows <= FEW
}

pub(super) fn products(batch: &Batch<'_>, output: &mut Output<'_>) -> Result<()> {
    batch.map(product, output)
}

fn product(a: Matrix<'_>, b: Matrix<'_>, output: &mut Output<'_>) -> Result<()> {
    let (vectors, weight, is_left) = roles([a, b]);
    let (count, strips) = (vectors.rows, weight.rows.div_ceil(HEIGHT));
    let wide = Block::new(DType::F32, count * vectors.columns, &mut |copy| {
        vectors.append(copy);
        Ok(())
    })?;
    // A row of sums for each row of the weight.
    let sums = Block::new(DType::F32, strips * HEIGHT * count, &mut |sums| {
        let work = weight.rows * weight.columns * count.max(8) / 4;
        Units { count: strips, len: HEIGHT * count, work }.fill(sums, &|strips, sums| {
            let weight = weight.with_rows(strips.start * HEIGHT..weight.rows.min(strips.end * HEIGHT));
            let (vectors, mut writer) = (wide.values().get(), sums.writer());
            let sums = writer.slots(strips.len() * HEIGHT * count);
            match weight.values.dtype() {
                DType::BF16 => choose!(isa => multiply::<true, _>(isa, vectors, weight, sums)),
                _ => choose!(isa => multiply::<false, _>(isa, vectors, weight, sums)),
            }
            Ok(())
        })
    })?;
    let sums = Matrix::row_major(sums.values(), weight.rows, count);
    if is_left { sums } else { sums.transposed() }.append(output);
    Ok(())
}

#[inline(never)]
fn multiply<const IS_BF16: bool, I: Isa>(isa: I, vectors: &[f32], weight: Matrix<'_>, sums: &mut [f32]) {
    isa.enable(
        #[inline(always)]
        || {
            let (bits, depth) = (weight.values.get::<u16>(), weight.columns);
            let count = vectors.len() / depth;
            let part = sums.len() / (HEIGHT * count);
            for strip in 0..part {
                // Missing rows repeat the last.
                let mut rows = [bits; HEIGHT];
                for (index, row) in rows.iter_mut().enumerate() {
                    *row = &bits[weight.position((strip + index * part).min(weight.rows - 1), 0)..][..depth];
                }
                let mut done = 0;
                while done < count {
                    let (vectors, sums) = (&vectors[done * depth..], &mut sums[strip * count + done..]);
                    done += match count - done {
                        4.. if const { I::REGISTERS == 32 } => {
                            tile::<4, IS_BF16, I>(isa, vectors, rows, sums, part * count)
                        }
                        2.. => tile::<2, IS_BF16, I>(isa, vectors, rows, sums, part * count),
                        _ => tile::<1, IS_BF16, I>(isa, vectors, rows, sums, part * count),
                    };
                }
            }
        },
    );
}

/// Writes the first `N` columns of `sums`, whose rows are `stride` apart, and returns `N`.
#[inline(always)]
fn tile<const N: usize, const IS_BF16: bool, I: Isa>(
    isa: I,
    vectors: &[f32],
    rows: [&[u16]; HEIGHT],
    sums: &mut [f32],
    stride: usize,
) -> usize {
    let (lanes, depth, zero) = (I::F32::LEN, rows[0].len(), I::F32::filled(isa, 0.0));
    let (mut tile, mut inputs) = ([[zero; HEIGHT]; N], [vectors; N]);
    for (index, input) in inputs.iter_mut().enumerate() {
        *input = &vectors[index * depth..][..depth];
    }
    let mut at = 0;
    while at + lanes <= depth {
        for row in 0..HEIGHT {
            if at.is_multiple_of(32) {
                prefetch_far(rows[row].as_ptr().wrapping_add(at + AHEAD));
            }
            let weights = isa.load_halves::<IS_BF16>(&rows[row][..depth][at..at + lanes]);
            for k in 0..N {
                tile[k][row] = I::F32::load(isa, &inputs[k][at..at + lanes]).mul_add(weights, tile[k][row]);
            }
        }
        at += lanes;
    }
    if at < depth {
        // The last register overlaps the one before, with zeros where it does.
        let is_new = zero.positions().above((lanes - 1 - (depth - at)) as f64);
        for row in 0..HEIGHT {
            let weights = isa.load_halves::<IS_BF16>(&rows[row][depth - lanes..]).only(is_new);
            for k in 0..N {
                tile[k][row] = I::F32::load(isa, &inputs[k][depth - lanes..])
                    .only(is_new)
                    .mul_add(weights, tile[k][row]);
            }
        }
    }
    for (k, [a, b, c, d]) in tile.into_iter().enumerate() {
        // Lane `i` gathers the sums of row `i % 4`.
        let (mut all, mut lanes_of) = (fold(fold(a, c), fold(b, d)), [0.0; 16]);
        for bit in [8, 4] {
            if bit < lanes {
                all = all + all.exchange(bit);
            }
        }
        all.store(&mut lanes_of[..lanes]);
        for row in 0..HEIGHT {
            sums[row * stride + k] = lanes_of[row];
        }
    }
    N
}

/// Half as many partial sums of each, in turn.
#[inline(always)]
fn fold<V: Register>(a: V, b: V) -> V {
    let (low, high) = a.interleave(b);
    low + high
}
