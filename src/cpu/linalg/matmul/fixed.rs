//! The product of two dense row-major matrices of up to 256 elements each, with no planning and no packing.
#![allow(unsafe_code)]

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x8, f64x2, f64x4};

use crate::cpu::machine::isa::{dispatch_256, is_fallback, vectorized};
use crate::cpu::traversal::fixed::convert_into;
use crate::dtype::{BinaryOp, DType, Element};
use crate::storage::{FIXED_LEN, Slice, Stack, parts_mut};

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
    } else if m * k * n <= UNROLLED || n * size_of::<T>() < 16 {
        add_rows(a, b, c, m, k, n);
    } else if const { matches!(T::DTYPE, DType::F64) } {
        tiled(&DOUBLES, a, b, c, [m, k, n]);
    } else if const { matches!(T::DTYPE, DType::F32) } {
        tiled(&SINGLES, a, b, c, [m, k, n]);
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

/// Takes the operands, the result and `[m, k, n]`.
type Kernel<F> = fn(&[F], &[F], &mut [F], &[usize; 3]);

/// For each height of tile, the kernel of registers of 16 bytes and that of 32.
type Kernels<F> = [[Kernel<F>; 2]; HEIGHT];

macro_rules! kernels {
    ($Narrow:ident $Wide:ident) => {
        kernels!($Narrow $Wide: 1 2 3 4 5 6)
    };
    ($Narrow:ident $Wide:ident: $($height:literal)+) => {
        [$([kernels!(@one $height $Narrow $Narrow), kernels!(@one $height $Wide $Narrow)]),+]
    };
    (@one $height:literal $V:ident $Narrow:ident) => {
        |a, b, c, &dims| dispatch_256!(simd => tiles::<$height, _, $V<_>, $Narrow<_>>(simd, a, b, c, dims))
    };
}

static DOUBLES: Kernels<f64> = kernels!(f64x2 f64x4);
static SINGLES: Kernels<f32> = kernels!(f32x4 f32x8);

/// Chooses the narrow registers if two hold a row, and the height that leaves the fewest rows over. `T` is `F`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn tiled<T: Element, F: Element>(
    kernels: &Kernels<F>,
    a: &[T],
    b: &[T],
    c: &mut [T],
    dims @ [m, _, n]: [usize; 3],
) {
    let kernel = kernels[m.div_ceil(m.div_ceil(HEIGHT)) - 1][usize::from(n * size_of::<F>() > 32)];
    kernel(Slice::new(a).get(), Slice::new(b).get(), parts_mut(c), &dims);
}

#[inline(always)]
fn tiles<const H: usize, S: Simd, V: SimdFloat<S>, Narrow: SimdFloat<S, Element = V::Element>>(
    simd: S,
    a: &[V::Element],
    b: &[V::Element],
    c: &mut [V::Element],
    dims: [usize; 3],
) {
    // The tile changes no result, and the fallback has too few registers for a wide one.
    if const { is_fallback::<S>() } {
        of_height::<H, S, Narrow>(simd, a, b, c, dims);
    } else {
        of_height::<H, S, V>(simd, a, b, c, dims);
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
    assert!((m | k | n) < 2 * FIXED_LEN && m >= H && n >= V::LEN);
    assert!(a.len() == m * k && b.len() == k * n && c.len() == m * n);
    let mut top = 0;
    while top < m {
        top = top.min(m - H);
        let mut left = 0;
        while left < n {
            let columns = [left.min(n - V::LEN), (left + V::LEN).min(n - V::LEN)];
            let mut sums = [[V::splat(simd, Default::default()); 2]; H];
            for term in 0..k {
                let (first, second) = (term * n + columns[0], term * n + columns[1]);
                // SAFETY: `b` has `k` rows of `n`, and each register ends within its row.
                let (first, second) = unsafe {
                    (b.get_unchecked(first..first + V::LEN), b.get_unchecked(second..second + V::LEN))
                };
                let (first, second) = (V::from_slice(simd, first), V::from_slice(simd, second));
                for (row, sums) in sums.iter_mut().enumerate() {
                    // SAFETY: `a` has `m` rows of `k`, and the tile ends within them.
                    let factor = V::splat(simd, *unsafe { a.get_unchecked((top + row) * k + term) });
                    *sums = [factor.mul_add(first, sums[0]), factor.mul_add(second, sums[1])];
                }
            }
            for (row, sums) in sums.into_iter().enumerate() {
                for (sum, column) in sums.into_iter().zip(columns) {
                    let start = (top + row) * n + column;
                    // SAFETY: `c` has `m` rows of `n`, and the tile ends within both.
                    sum.store_slice(unsafe { c.get_unchecked_mut(start..start + V::LEN) });
                }
            }
            left += 2 * V::LEN;
        }
        top += H;
    }
}
