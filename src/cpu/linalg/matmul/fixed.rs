//! The product of two dense row-major matrices of up to 256 elements each, with no planning and no packing.

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x8, f64x2, f64x4};

use crate::cpu::machine::isa::{dispatch_256, is_fallback, vectorized};
use crate::cpu::traversal::fixed::convert_into;
use crate::dtype::{BinaryOp, DType, Element};
use crate::storage::{Output, Slice, Stack};

/// A product of no more multiplications than this takes less time unrolled than a call would.
const UNROLLED: usize = 64;

/// The most rows of a tile. Two registers for each leave room for the operands.
const HEIGHT: usize = 6;

/// Overwrites the zeros of `c` with `a` times `b`. They have the shapes `[m, n]`, `[m, k]` and `[k, n]`, and `c` is not empty.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn multiply<T: Element>(a: &[T], b: &[T], c: &mut [T], m: usize, k: usize, n: usize) {
    if const { T::DTYPE.is_half() } {
        in_f32(a, b, c, m, k, n);
    } else if n == 1 {
        row_dots(a, b, c, k);
    } else if m * k * n <= UNROLLED {
        add_rows(a, b, c, m, k, n);
    } else if const { matches!(T::DTYPE, DType::F64) } {
        Output::overwrite(c, |c| {
            doubles(Slice::new(a).get(), Slice::new(b).get(), c.writer().slots(m * n), m, k, n)
        });
    } else if const { matches!(T::DTYPE, DType::F32) } && n >= 4 {
        Output::overwrite(c, |c| {
            singles(Slice::new(a).get(), Slice::new(b).get(), c.writer().slots(m * n), m, k, n)
        });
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

/// `n` is at least 2.
#[inline(never)]
fn doubles(a: &[f64], b: &[f64], c: &mut [f64], m: usize, k: usize, n: usize) {
    dispatch_256!(simd => tiles::<_, f64x2<_>, f64x4<_>>(simd, a, b, c, [m, k, n]));
}

/// `n` is at least 4.
#[inline(never)]
fn singles(a: &[f32], b: &[f32], c: &mut [f32], m: usize, k: usize, n: usize) {
    dispatch_256!(simd => tiles::<_, f32x4<_>, f32x8<_>>(simd, a, b, c, [m, k, n]));
}

/// Chooses the tile: the narrow registers if two hold a row, and the height that leaves the fewest rows over.
#[inline(always)]
fn tiles<S: Simd, Narrow: SimdFloat<S>, Wide: SimdFloat<S, Element = Narrow::Element>>(
    simd: S,
    a: &[Narrow::Element],
    b: &[Narrow::Element],
    c: &mut [Narrow::Element],
    dims @ [m, _, n]: [usize; 3],
) {
    macro_rules! by_height {
        ($V:ty) => {
            match if m <= HEIGHT { m } else { (m as u32).div_ceil(m.div_ceil(HEIGHT) as u32) as usize } {
                1 => of_height::<1, S, $V>(simd, a, b, c, dims),
                2 => of_height::<2, S, $V>(simd, a, b, c, dims),
                3 => of_height::<3, S, $V>(simd, a, b, c, dims),
                4 => of_height::<4, S, $V>(simd, a, b, c, dims),
                5 => of_height::<5, S, $V>(simd, a, b, c, dims),
                _ => of_height::<HEIGHT, S, $V>(simd, a, b, c, dims),
            }
        };
    }
    if const { cfg!(debug_assertions) } {
        // The tile changes no result, and a debug build gives each its own part of the stack.
        of_height::<1, S, Narrow>(simd, a, b, c, dims);
    } else if const { is_fallback::<S>() } {
        if m < 3 {
            of_height::<1, S, Narrow>(simd, a, b, c, dims)
        } else {
            of_height::<3, S, Narrow>(simd, a, b, c, dims)
        }
    } else if n <= Wide::LEN {
        by_height!(Narrow);
    } else {
        by_height!(Wide);
    }
}

/// Covers `c` with tiles of `H` rows of two registers. At the edges they overlap, and compute some results twice.
#[inline(always)]
fn of_height<const H: usize, S: Simd, V: SimdFloat<S>>(
    simd: S,
    a: &[V::Element],
    b: &[V::Element],
    c: &mut [V::Element],
    [m, k, n]: [usize; 3],
) {
    assert!(m >= H && n >= V::LEN);
    let mut top = 0;
    while top < m {
        top = top.min(m - H);
        let (mut rows, mut left) = ([a; H], 0);
        for row in 0..H {
            rows[row] = &a[(top + row) * k..][..k];
        }
        while left < n {
            let columns = [left.min(n - V::LEN), (left + V::LEN).min(n - V::LEN)];
            let (mut sums, mut rest) = ([[V::splat(simd, Default::default()); 2]; H], b);
            #[expect(clippy::needless_range_loop, reason = "it indexes each of the rows")]
            for term in 0..k {
                let line;
                (line, rest) = rest.split_at(n);
                let first = V::from_slice(simd, &line[columns[0]..][..V::LEN]);
                let second = V::from_slice(simd, &line[columns[1]..][..V::LEN]);
                for row in 0..H {
                    let factor = V::splat(simd, rows[row][term]);
                    sums[row] = [factor.mul_add(first, sums[row][0]), factor.mul_add(second, sums[row][1])];
                }
            }
            for row in 0..H {
                let line = &mut c[(top + row) * n..][..n];
                sums[row][0].store_slice(&mut line[columns[0]..][..V::LEN]);
                sums[row][1].store_slice(&mut line[columns[1]..][..V::LEN]);
            }
            left += 2 * V::LEN;
        }
        top += H;
    }
}
