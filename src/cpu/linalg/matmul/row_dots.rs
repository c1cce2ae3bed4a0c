//! A batch of products that are one number each: the dot products of pairs of contiguous rows.

use super::batch::{Batch, Pairs};
use crate::cpu::machine::isa::dispatch;
use crate::cpu::machine::prefetch::prefetch_next_page;
use crate::dtype::{DType, with_dtype};
use crate::error::Result;
use crate::math::{Isa, Lane, Native, Register, Vector};
use crate::storage::Output;

/// Longer rows repay the set-up of the general product, and need its blocks to stay accurate.
const LONGEST: usize = 1024;

pub(super) fn takes(batch: &Batch<'_>) -> bool {
    let (a, b, dtype) = (batch.a, batch.b, batch.a.values.dtype());
    matches!(dtype, DType::F32 | DType::F64)
        && dtype == b.values.dtype()
        && [a.rows, b.columns] == [1; 2]
        && [a.column_stride, b.row_stride] == [1; 2]
        && a.columns <= LONGEST
}

pub(super) fn products(batch: &Batch<'_>, output: &mut Output<'_>) -> Result<()> {
    batch.map_runs(with_dtype!(output.dtype(), T in [F32 F64] => dots::<T>), output)
}

fn dots<T: Lane>(Pairs { a, b, offsets }: Pairs<'_>, output: &mut Output<'_>) {
    let (left, right, mut writer) = (a.values.get::<T>(), b.values.get::<T>(), output.writer());
    dispatch!(isa => for [from_a, from_b, _] in offsets {
        writer.push(dot(isa, &left[from_a..][..a.columns], &right[from_b..][..a.columns]));
    });
}

#[inline(always)]
fn dot<T: Lane, I: Isa>(isa: I, a: &[T], b: &[T]) -> T {
    let (lanes, mut sum) = (Native::<T, I>::LEN, Native::<T, I>::filled(isa, T::default()));
    let whole = a.len() / lanes * lanes;
    for (a, b) in a.chunks_exact(lanes).zip(b.chunks_exact(lanes)) {
        prefetch_next_page(a.as_ptr(), lanes);
        prefetch_next_page(b.as_ptr(), lanes);
        sum = Native::<T, I>::load(isa, a).mul_add(Vector::load(isa, b), sum);
    }
    if whole < a.len() {
        sum =
            Native::<T, I>::load_first(isa, &a[whole..]).mul_add(Register::load_first(isa, &b[whole..]), sum);
    }
    sum.total()
}
