//! Straight-line arithmetic for ops whose operands and results are all inline.
//!
//! Every length and position here is a constant, so the loops unroll to what one would write by hand. The
//! constants are also evaluated for tensors that are not inline, so they give zeros there and never panic.

use super::Tensor;
use super::repr::INLINE_LEN;
use crate::backend::Backend;
use crate::dtype::{BinaryOp, Element, convert};
use crate::shape::Shape;

/// For each row-major position in `target`, the position that it reads in a `source` broadcast to it.
pub const fn broadcast_positions(source: &[usize], target: &[usize]) -> [usize; INLINE_LEN] {
    let mut positions = [0; INLINE_LEN];
    let mut position = 0;
    while position < INLINE_LEN {
        let (mut source, mut target, mut rest, mut stride) = (source, target, position, 1usize);
        while let ([outer @ .., own], [outer_target @ .., len @ 1..=INLINE_LEN]) = (source, target) {
            if *own == *len {
                positions[position] += rest % *len * stride;
                stride *= *len;
            }
            (source, target, rest) = (outer, outer_target, rest / *len);
        }
        position += 1;
    }
    positions
}

/// Splits a shape into its leading axes, rows and columns. A vector is a row, or else a column.
pub const fn matrix(dims: &[usize], vector_is_row: bool) -> (&[usize], usize, usize) {
    match dims {
        [batch @ .., rows, columns] => (batch, *rows, *columns),
        [len] if vector_is_row => (&[], 1, *len),
        [len] => (&[], *len, 1),
        [] => (&[], 1, 1),
    }
}

/// The product of inline operands of shapes `L` and `R`, accumulated in `U`'s working dtype.
#[inline(always)]
pub fn matmul<L: Shape, R: Shape, U: Element, O: Shape, B: Backend>(
    a: &[impl Element],
    b: &[impl Element],
) -> Tensor<U, O, B> {
    if const { U::DTYPE.is_half() } {
        let totals = products::<L, R, O, U, f32>(a, b);
        Tensor::inline_from_fn(|position| convert(&totals[position]))
    } else {
        let totals = products::<L, R, O, U, U>(a, b);
        Tensor::inline_from_fn(|position| totals[position].clone())
    }
}

/// Adds multiples of the rows of `b` to each row of the result, so that the innermost loop is one vector.
#[inline(always)]
fn products<L: Shape, R: Shape, O: Shape, U: Element, W: Element>(
    a: &[impl Element],
    b: &[impl Element],
) -> [W; INLINE_LEN] {
    let ((_, m, k), (_, _, n)) = const { (matrix(L::DIMS, true), matrix(R::DIMS, false)) };
    let (a_matrix, b_matrix) = const {
        let (a, b) = (matrix(L::DIMS, true).0, matrix(R::DIMS, false).0);
        let rank = if a.len() > b.len() { a.len() } else { b.len() };
        let batch = if rank <= O::DIMS.len() { O::DIMS.split_at(rank).0 } else { &[] };
        (broadcast_positions(a, batch), broadcast_positions(b, batch))
    };
    let mut totals = std::array::from_fn(|_| W::default());
    for batch in 0..O::COUNT.unwrap_or(0).checked_div(m * n).unwrap_or(0) {
        let (a, b) = (&a[a_matrix[batch] * m * k..], &b[b_matrix[batch] * k * n..]);
        for row in 0..m {
            for step in 0..k {
                let factor = convert::<U, W>(&convert(&a[row * k + step]));
                for column in 0..n {
                    let other = convert::<U, W>(&convert(&b[step * n + column]));
                    let product = W::binary(BinaryOp::Mul, &factor, &other);
                    let total = &mut totals[(batch * m + row) * n + column];
                    *total = if step == 0 { product } else { W::binary(BinaryOp::Add, total, &product) };
                }
            }
        }
    }
    totals
}
