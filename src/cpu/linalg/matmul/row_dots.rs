//! Products that are one number each: a batch of dot products of contiguous rows, or a few long ones.

use super::batch::{Batch, Pairs};
use crate::cpu::linalg::matrix::Matrix;
use crate::cpu::machine::isa::dispatch;
use crate::cpu::machine::threads::Units;
use crate::cpu::traversal::convert;
use crate::cpu::traversal::reader::Block;
use crate::dtype::{BinaryOp, DType, Element, with_dtype};
use crate::error::Result;
use crate::math::{Isa, Lane, Native, Register, Vector};
use crate::storage::{Output, Scratch, Slice};

/// The most terms that are added in registers. A longer product adds the results of such leaves pairwise.
const LEAF: usize = 1024;

pub(super) fn takes(batch: &Batch<'_>) -> bool {
    let (a, b, dtype) = (batch.a, batch.b, batch.a.values.dtype());
    let is_plain = matches!(dtype, DType::F32 | DType::F64) && dtype == b.values.dtype();
    // The real product has its own path for a few columns.
    (a.rows == 1 && b.columns <= if dtype.is_complex() { 12 } else { 1 })
        && (a.columns > LEAF || is_plain && [a.column_stride, b.row_stride] == [1; 2])
}

pub(super) fn products(batch: &Batch<'_>, output: &mut Output<'_>) -> Result<()> {
    if batch.a.columns > LEAF {
        let each_column = |a: Matrix<'_>, b: Matrix<'_>, output: &mut Output<'_>| {
            (0..b.columns).try_for_each(|column| long_dot(a, b.with_columns(column..column + 1), output))
        };
        return batch.map(each_column, output);
    }
    batch.map_runs(with_dtype!(output.dtype(), T in [F32 F64] => dots::<T>), output)
}

fn dots<T: Lane>(Pairs { a, b, offsets }: Pairs<'_>, output: &mut Output<'_>) {
    let (left, right, mut writer) = (a.values.get::<T>(), b.values.get::<T>(), output.writer());
    dispatch!(isa => for [from_a, from_b, _] in offsets {
        writer.push(dot(isa, &left[from_a..][..a.columns], &right[from_b..][..a.columns]));
    });
}

/// Takes any strides, and any dtypes but integers.
fn long_dot(a: Matrix<'_>, b: Matrix<'_>, output: &mut Output<'_>) -> Result<()> {
    let (len, dtype, b) = (a.columns, output.dtype().working(), b.transposed());
    let units = Units { count: len.div_ceil(LEAF), len: 1, work: len };
    let leaves = Block::new(dtype, units.count, &mut |output| {
        units.fill(output, &|leaves, output| {
            let (terms, [first, second]) = (leaves.start * LEAF..len.min(leaves.end * LEAF), &mut [Scratch::new(dtype), Scratch::new(dtype)]);
            let is_in_place = |x: Matrix<'_>| x.column_stride == 1 && x.values.dtype() == dtype;
            let step = if is_in_place(a) && is_in_place(b) { terms.len() } else { Scratch::BYTES / dtype.element_size() };
            for start in terms.clone().step_by(step) {
                let [a, b] = [(a, &mut *first), (b, &mut *second)].map(|(x, scratch)| {
                    let x = x.with_columns(start..terms.end.min(start + step));
                    if is_in_place(x) { x.values.part(x.offset, x.columns) } else { scratch.refill(x.columns, |copy| x.append(copy)) }
                });
                match dtype {
                    DType::F32 => real_leaves::<f32>(a.get(), b.get(), output),
                    DType::F64 => real_leaves::<f64>(a.get(), b.get(), output),
                    _ => output.fill_parts(a.len().div_ceil(LEAF), |parts| {
                        with_dtype!(parts.dtype(), T in [F32 F64] => complex_leaves::<T>(a.parts().get(), b.parts().get(), parts));
                    }),
                }
            }
            Ok(())
        })
    })?;
    with_dtype!(dtype, T in [F32 F64 C64 C128] => convert::append(Slice::new(&[pairwise::<T>(leaves.values().get())]), output));
    Ok(())
}

fn pairwise<T: Element>(terms: &[T]) -> T {
    match terms.split_at(terms.len() / 2) {
        ([], only) => only[0].clone(),
        (left, right) => T::binary(BinaryOp::Add, &pairwise(left), &pairwise(right)),
    }
}

fn real_leaves<T: Lane>(a: &[T], b: &[T], output: &mut Output<'_>) {
    let mut writer = output.writer();
    dispatch!(isa => for (a, b) in a.chunks(LEAF).zip(b.chunks(LEAF)) {
        writer.push(dot(isa, a, b));
    });
}

/// Takes and gives real and imaginary parts in turn.
fn complex_leaves<T: Lane>(a: &[T], b: &[T], output: &mut Output<'_>) {
    #[inline(always)]
    fn leaf<T: Lane, I: Isa>(isa: I, a: &[T], b: &[T]) -> [T; 2] {
        let (lanes, zero) = (Native::<T, I>::LEN, Native::<T, I>::filled(isa, T::default()));
        let (mut like, mut unlike, mut at) = (zero, zero, 0);
        while at < a.len() {
            let range = at..a.len().min(at + lanes);
            let (a, b) = (
                Native::<T, I>::load_first(isa, &a[range.clone()]),
                Native::<T, I>::load_first(isa, &b[range]),
            );
            (like, unlike, at) = (a.mul_add(b, like), a.mul_add(b.exchange(1), unlike), at + lanes);
        }
        [(-like).where_bit(1, like).total(), unlike.total()]
    }
    let mut writer = output.writer();
    dispatch!(isa => for (a, b) in a.chunks(2 * LEAF).zip(b.chunks(2 * LEAF)) {
        writer.extend_from_slice(&leaf(isa, a, b));
    });
}

/// Four sums hide each other's latency.
#[inline(always)]
fn dot<T: Lane, I: Isa>(isa: I, a: &[T], b: &[T]) -> T {
    let (lanes, b, mut at) = (Native::<T, I>::LEN, &b[..a.len()], 0);
    let mut sums = [Native::<T, I>::filled(isa, T::default()); 4];
    while a.len() - at >= 4 * lanes {
        let (a, b) = (&a[at..][..4 * lanes], &b[at..][..4 * lanes]);
        for k in 0..4 {
            let (a, b) = (&a[k * lanes..][..lanes], &b[k * lanes..][..lanes]);
            sums[k] = Native::<T, I>::load(isa, a).mul_add(Vector::load(isa, b), sums[k]);
        }
        at += 4 * lanes;
    }
    let mut sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    while a.len() - at >= lanes {
        sum = Native::<T, I>::load(isa, &a[at..][..lanes]).mul_add(Vector::load(isa, &b[at..][..lanes]), sum);
        at += lanes;
    }
    if at < a.len() {
        sum = Native::<T, I>::load_first(isa, &a[at..]).mul_add(Register::load_first(isa, &b[at..]), sum);
    }
    sum.total()
}
