//! The call into the `gemm` crate, which picks its own instruction set.
#![allow(unsafe_code)]

use num_traits::{One, Zero};

use super::matrix::Matrix;
use crate::cpu::parallel;
use crate::dtype::{Element, with_dtype};
use crate::error::Result;
use crate::storage::Output;

/// The least rows and columns of a tile. `gemm` orders its sums by the sizes that it is given, so a product
/// is cut into the same tiles however many threads share them.
const TILE: [usize; 2] = [512, 128];

pub(super) fn product(a: Matrix<'_>, b: Matrix<'_>, output: &mut Output<'_>) -> Result<()> {
    with_dtype!(a.values.dtype(), T in [F32 F64 C64 C128] => multiply::<T>(a, b, output));
    Ok(())
}

/// The length of the nearly equal parts, multiples of `unit`, into which `len` is cut.
fn part_len(len: usize, least: usize, unit: usize) -> usize {
    len.div_ceil((len / least).max(1)).next_multiple_of(unit)
}

/// The start of the result, of which each thread writes its own tiles.
struct Results<T>(*mut T);

// SAFETY: threads write disjoint elements through it, and those are `Send`.
unsafe impl<T: Send> Sync for Results<T> {}

fn multiply<T: Element + Zero + One>(a: Matrix<'_>, b: Matrix<'_>, output: &mut Output<'_>) {
    let (m, k, n) = (a.rows, a.columns, b.columns);
    assert!(k == b.rows && k > 0);
    let len = m.checked_mul(n).expect("the result's shape has been counted");
    // A vector times a row-major matrix only streams it, which needs long runs.
    let least_width = if m == 1 && b.column_stride == 1 { 8 * TILE[1] } else { TILE[1] };
    let (height, width) = (part_len(m, TILE[0], 12), part_len(n, least_width, 64));
    let across = n.div_ceil(width);
    let tile = |results: &Results<T>, index: usize| {
        let (row, column) = (index / across * height, index % across * width);
        let (a, b) = (a.with_rows(row..m.min(row + height)), b.with_columns(column..n.min(column + width)));
        let (left, right) = (first_element::<T>(a), first_element::<T>(b));
        // SAFETY: `first_element` has checked that both operands lie inside their buffers. The tile lies inside
        // the `m` by `n` result, and no other overlaps it. Told not to read the result, `gemm` only writes it.
        unsafe {
            gemm::gemm(
                a.rows,
                b.columns,
                k,
                results.0.add(row * n + column),
                1,
                n as isize,
                false,
                left,
                a.column_stride,
                a.row_stride,
                right,
                b.column_stride,
                b.row_stride,
                T::zero(),
                T::one(),
                false,
                false,
                false,
                gemm::Parallelism::None,
            );
        }
    };
    let fill = |start: *mut T| {
        let results = Results(start);
        parallel::for_each(m.div_ceil(height) * across, super::work(a, b), &|index| tile(&results, index));
    };
    // SAFETY: the tiles cover the result, and `gemm` writes every element of each.
    unsafe { output.writer().extend_raw(len, fill) }
}

/// A pointer to element `[0, 0]` that may reach all the others. Panics if any lies outside the buffer.
fn first_element<T: Element>(x: Matrix<'_>) -> *const T {
    let values = x.values.get::<T>();
    let [down, across] = [(x.rows, x.row_stride), (x.columns, x.column_stride)]
        .map(|(len, stride)| (len as i128 - 1) * stride as i128);
    let (low, high) = (down.min(0) + across.min(0), down.max(0) + across.max(0));
    assert!(x.offset as i128 + low >= 0 && x.offset as i128 + high < values.len() as i128);
    values.as_ptr().wrapping_add(x.offset)
}
