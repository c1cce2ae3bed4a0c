//! `softmax` and `log_softmax`. Each row is fetched once, and its other passes hit the cache.

use super::rows::lanes;
use crate::backend::{Array, Cpu};
use crate::cpu::machine::isa::dispatch;
use crate::cpu::machine::prefetch::prefetch_next_page;
use crate::cpu::machine::threads::Cost;
use crate::cpu::reduce::horizontal::{Itself, extreme, long_sum};
use crate::dtype::with_dtype;
use crate::error::Result;
use crate::math::{self, Isa, Lane, MAX_LANES, Native, Pair, Vector};
use crate::storage::{Output, Writer};

/// Rows shorter than this share their `exp` loop, which would otherwise be mostly padding.
const SHORT_ROW: usize = 64;

/// The elements of short rows that are taken together.
const GROUP: usize = 512;

/// `softmax`, or its logarithm.
pub(crate) fn softmax(x: &Array<Cpu>, axis: usize, log: bool) -> Result<Array<Cpu>> {
    let len = x.dims()[axis];
    lanes(x, axis, Cost(4)).map(x, axis, &|rows, output| {
        with_dtype!(x.dtype, T in [F32 F64] => softmax_rows::<T>(rows.get(), len, log, output));
        Ok(())
    })
}

fn softmax_rows<T: Lane>(x: &[T], len: usize, log: bool, output: &mut Output<'_>) {
    let short = len < SHORT_ROW;
    let (mut shifted, mut writer) = ([T::default(); GROUP], output.writer());
    dispatch!(simd => {
        for group in x.chunks(if short { GROUP / len * len } else { len }) {
            // Taking the maximum away keeps `exp` in range, and cancels out of the result.
            let (group, shift) = if short {
                for (row, shifted) in group.chunks_exact(len).zip(shifted.chunks_exact_mut(len)) {
                    let top = extreme::<true, T, _>(simd, row);
                    shifted.iter_mut().zip(row).for_each(|(shifted, &x)| *shifted = x - top);
                }
                (&shifted[..group.len()], T::default())
            } else {
                (group, extreme::<true, T, _>(simd, group))
            };
            let first = writer.written().len();
            append_exp(simd, group, shift, &mut writer);
            for (row, results) in group.chunks_exact(len).zip(writer.written()[first..].chunks_exact_mut(len)) {
                let total = long_sum(simd, results, Itself);
                if log {
                    let log_total = T::narrow(total.widen().ln());
                    results.iter_mut().zip(row).for_each(|(result, &x)| *result = x - shift - log_total);
                } else {
                    let scale = T::narrow(1.0) / total;
                    results.iter_mut().for_each(|result| *result *= scale);
                }
            }
        }
    });
}

/// Appends `exp(x - shift)`. The tail is padded to a whole vector, so it gets the same bits.
#[inline(always)]
fn append_exp<T: Lane, S: Isa>(simd: S, x: &[T], shift: T, writer: &mut Writer<'_, T>) {
    let width = Pair::<Native<T, S>>::LEN;
    let mut lanes = [shift; MAX_LANES];
    let lanes = &mut lanes[..width];
    let vectors = x.chunks_exact(width);
    let tail = vectors.remainder();
    for vector in vectors {
        prefetch_next_page(vector.as_ptr(), width);
        prefetch_next_page(writer.next_slot(), width);
        let vector = Pair::<Native<T, S>>::load(simd, vector);
        let mut results = [shift; MAX_LANES];
        math::exp(vector - vector.splat(shift)).store(&mut results[..width]);
        writer.extend_from_slice(&results[..width]);
    }
    if !tail.is_empty() {
        lanes[..tail.len()].copy_from_slice(tail);
        let vector = Pair::<Native<T, S>>::load(simd, lanes);
        math::exp(vector - vector.splat(shift)).store(lanes);
        writer.extend_from_slice(&lanes[..tail.len()]);
    }
}

#[inline(always)]
pub(super) fn backward<T: Lane, I: Isa>(isa: I, gradient: &[T], y: &[T], output: &mut Output<'_>) {
    let mut writer = output.writer();
    writer.extend(gradient.iter().zip(y).map(|(&g, &y)| g * y));
    let results = writer.written();
    let expected = long_sum(isa, results, Itself);
    for ((result, &g), &y) in results.iter_mut().zip(gradient).zip(y) {
        *result = (g - expected) * y;
    }
}
