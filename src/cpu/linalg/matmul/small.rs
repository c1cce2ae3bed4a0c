//! Products of matrices that are multiplied in less time than the general product takes to plan.

use super::batch::{Batch, Pairs};
use crate::cpu::machine::isa::dispatch;
use crate::dtype::{DType, with_dtype};
use crate::error::Result;
use crate::math::{Isa, Lane, Native, Register, Vector};
use crate::storage::Output;

/// The most rows, and columns, of either side.
const SIDE: usize = 16;

/// The rows that are summed together, each hiding the others' latency.
const HEIGHT: usize = 4;

pub(super) fn takes(Batch { a, b, .. }: &Batch<'_>) -> bool {
    let dtype = a.values.dtype();
    matches!(dtype, DType::F32 | DType::F64)
        && dtype == b.values.dtype()
        && a.rows.max(b.rows).max(b.columns) <= SIDE
        && (a.column_stride == 1 || a.columns == 1)
        && (b.column_stride == 1 || b.columns == 1)
}

pub(super) fn products(batch: &Batch<'_>, output: &mut Output<'_>) -> Result<()> {
    batch.map_runs(with_dtype!(output.dtype(), T in [F32 F64] => of_pairs::<T>), output)
}

fn of_pairs<T: Lane>(pairs: Pairs<'_>, output: &mut Output<'_>) {
    #[inline(always)]
    fn on<T: Lane, I: Isa>(isa: I, Pairs { a, b, offsets }: Pairs<'_>, output: &mut Output<'_>) {
        let (left, right, mut writer) = (a.values.get::<T>(), b.values.get::<T>(), output.writer::<T>());
        let (lanes, zero) = (Native::<T, I>::LEN, Native::<T, I>::filled(isa, T::default()));
        let (depth, width) = (a.columns, b.columns);
        let (factors, results) = (&mut [zero; SIDE][..depth], &mut [T::default(); (SIDE + 1) * SIDE]);
        for [from_a, from_b, _] in offsets {
            let (a, b) = (a.at(from_a), b.at(from_b));
            // A register may reach past the end of its row, into results that are written later.
            for first in (0..width.div_ceil(lanes)).rev().map(|register| register * lanes) {
                for (term, factor) in factors.iter_mut().enumerate() {
                    let row = &right[b.position(term, first)..];
                    *factor = match row.get(..lanes) {
                        Some(whole) => Vector::load(isa, whole),
                        None => Register::load_first(isa, row),
                    };
                }
                for top in (0..a.rows.div_ceil(HEIGHT)).map(|band| band * HEIGHT) {
                    // Missing rows repeat the last.
                    let (mut rows, mut sums) = ([left; HEIGHT], [zero; HEIGHT]);
                    for k in 0..HEIGHT {
                        rows[k] = &left[a.position((top + k).min(a.rows - 1), 0)..][..depth];
                    }
                    for term in 0..depth {
                        for k in 0..HEIGHT {
                            sums[k] = zero.splat(rows[k][term]).mul_add(factors[term], sums[k]);
                        }
                    }
                    for k in 0..HEIGHT {
                        sums[k].store(&mut results[(top + k) * width + first..][..lanes]);
                    }
                }
            }
            writer.extend_from_slice(&results[..a.rows * width]);
        }
    }
    dispatch!(isa => on::<T, _>(isa, pairs, output));
}
