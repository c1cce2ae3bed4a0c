//! The product of two dense row-major matrices of up to 256 elements each, with no planning and no packing.

use super::tile::{self, DOUBLES, SINGLES};
use crate::cpu::machine::isa::vectorized;
use crate::cpu::traversal::fixed::convert_into;
use crate::dtype::{BinaryOp, DType, Element};
use crate::storage::Stack;

/// A product of no more multiplications than this takes less time unrolled than a call would.
const UNROLLED: usize = 64;

/// Overwrites the zeros of `c` with `a` times `b`. They have the shapes `[m, n]`, `[m, k]` and `[k, n]`, and `c` is not empty.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn multiply<T: Element>(a: &[T], b: &[T], c: &mut [T], m: usize, k: usize, n: usize) {
    if const { T::DTYPE.is_half() } {
        in_f32(a, b, c, m, k, n);
    } else if n == 1 {
        row_dots(a, b, c, k);
    } else if m * k * n <= UNROLLED || n * size_of::<T>() < 16 {
        add_rows(a, b, c, m, k, n);
    } else if const { matches!(T::DTYPE, DType::F64) } {
        tile::multiply(&DOUBLES, a, b, c, [m, k, n]);
    } else if const { matches!(T::DTYPE, DType::F32) } {
        tile::multiply(&SINGLES, a, b, c, [m, k, n]);
    } else {
        any_dtype(a, b, c, m, k, n);
    }
}

#[inline(always)]
fn multiply_add<T: Element>(a: &T, b: &T, total: &T) -> T {
    T::binary(BinaryOp::Add, total, &T::binary(BinaryOp::Mul, a, b))
}

/// Adds multiples of the rows of `b` to each row of `c`.
#[inline(always)]
fn add_rows<T: Element>(a: &[T], b: &[T], c: &mut [T], m: usize, k: usize, n: usize) {
    for row in 0..m {
        let totals = &mut c[row * n..][..n];
        for term in 0..k {
            let (factor, terms) = (a[row * k + term].clone(), &b[term * n..][..n]);
            for column in 0..n {
                totals[column] = multiply_add(&factor, &terms[column], &totals[column]);
            }
        }
    }
}

/// Each row of `a` times the vector `b`. A long row is summed in four chains, which hide each other's latency.
#[cfg_attr(not(debug_assertions), inline(always))]
fn row_dots<T: Element>(a: &[T], b: &[T], c: &mut [T], k: usize) {
    let add = |a: &T, b: &T| T::binary(BinaryOp::Add, a, b);
    let chained = if k < 8 { 0 } else { k / 4 * 4 };
    for (row, total) in c.iter_mut().enumerate() {
        let (a, mut chains) = (&a[row * k..][..k], [T::default(), T::default(), T::default(), T::default()]);
        for four in 0..chained / 4 {
            for (lane, chain) in chains.iter_mut().enumerate() {
                *chain = multiply_add(&a[4 * four + lane], &b[4 * four + lane], chain);
            }
        }
        let mut sum = add(&add(&chains[0], &chains[2]), &add(&chains[1], &chains[3]));
        for term in chained..k {
            sum = multiply_add(&a[term], &b[term], &sum);
        }
        *total = sum;
    }
}

#[inline(never)]
fn any_dtype<T: Element>(a: &[T], b: &[T], c: &mut [T], m: usize, k: usize, n: usize) {
    vectorized::<256, _>(
        #[inline(always)]
        || add_rows(a, b, c, m, k, n),
    );
}

/// Half precision is summed in `f32`, and rounded once.
#[inline(never)]
fn in_f32<T: Element>(a: &[T], b: &[T], c: &mut [T], m: usize, k: usize, n: usize) {
    let (left, right, sums) = (&mut Stack::<f32>::new(), &mut Stack::<f32>::new(), &mut Stack::<f32>::new());
    let (left, right, sums) = (left.zeros(a.len()), right.zeros(b.len()), sums.zeros(c.len()));
    convert_into(a, left);
    convert_into(b, right);
    multiply(left, right, sums, m, k, n);
    convert_into(sums, c);
}
