//! The kernel of small dense products: one tile of up to six rows of two registers, read and written in place.
#![allow(unsafe_code)]

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x8, f64x2, f64x4};

use crate::cpu::machine::isa::{dispatch_256, is_fallback};
use crate::dtype::Element;
use crate::storage::{FIXED_LEN, Slice, parts_mut};

/// The most rows of a tile. Two registers for each leave room for the operands.
const HEIGHT: usize = 6;

/// Each slice starts at the tile's part of a row-major matrix. Rows have `k` elements in `a`, and `n` in `b` and `c`.
pub(super) struct Tile<'a, F> {
    a: &'a [F],
    b: &'a [F],
    c: &'a mut [F],
    k: usize,
    n: usize,
    /// The column at which the second register starts. It may overlap the first.
    second: usize,
}

/// For each height, the kernel with registers of 16 bytes and the one with 32. A static is compiled only once.
pub(super) type Kernels<F> = [[fn(&mut Tile<'_, F>); 2]; HEIGHT];

macro_rules! kernels {
    ($Narrow:ident $Wide:ident: $($height:literal)+) => {
        [$([kernels!($height $Narrow), kernels!($height $Wide)]),+]
    };
    ($height:literal $V:ident) => {
        |tile| dispatch_256!(simd => run::<$height, _, $V<_>>(simd, tile))
    };
}

pub(super) static DOUBLES: Kernels<f64> = kernels!(f64x2 f64x4: 1 2 3 4 5 6);
pub(super) static SINGLES: Kernels<f32> = kernels!(f32x4 f32x8: 1 2 3 4 5 6);

/// Covers `c` with tiles, which overlap at the edges. `T` is `F`, and a row of `c` has at least 16 bytes.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn multiply<T: Element, F: Element>(
    kernels: &Kernels<F>,
    a: &[T],
    b: &[T],
    c: &mut [T],
    [m, k, n]: [usize; 3],
) {
    let (a, b, c) = (Slice::new(a).get(), Slice::new(b).get(), parts_mut(c));
    // The narrow registers if two hold a row, and the height that leaves the fewest rows over.
    let (is_wide, height) = (n * size_of::<F>() > 32, m.div_ceil(m.div_ceil(HEIGHT)));
    let (kernel, lanes) =
        (kernels[height - 1][usize::from(is_wide)], (16 << u8::from(is_wide)) / size_of::<F>());
    for down in 0..m.div_ceil(height) {
        let top = (down * height).min(m - height);
        for across in 0..n.div_ceil(2 * lanes) {
            let left = (across * 2 * lanes).min(n - lanes);
            let second = lanes.min(n - lanes - left);
            kernel(&mut Tile { a: &a[top * k..], b: &b[left..], c: &mut c[top * n + left..], k, n, second });
        }
    }
}

/// Keeps the code of the fallback, which few processors run, out of the way of the dispatch.
#[inline(always)]
fn run<const H: usize, S: Simd, V: SimdFloat<S>>(simd: S, tile: &mut Tile<'_, V::Element>) {
    #[inline(never)]
    fn apart<const H: usize, S: Simd, V: SimdFloat<S>>(simd: S, tile: &mut Tile<'_, V::Element>) {
        sum::<H, S, V>(simd, tile);
    }
    if const { is_fallback::<S>() } { apart::<H, S, V>(simd, tile) } else { sum::<H, S, V>(simd, tile) }
}

#[inline(always)]
fn sum<const H: usize, S: Simd, V: SimdFloat<S>>(simd: S, tile: &mut Tile<'_, V::Element>) {
    let Tile { a, b, ref mut c, k, n, second } = *tile;
    let width = second + V::LEN;
    assert!((k | n | second) < 2 * FIXED_LEN && k > 0);
    assert!(H * k <= a.len() && (k - 1) * n + width <= b.len() && (H - 1) * n + width <= c.len());
    let mut sums = [[V::splat(simd, Default::default()); 2]; H];
    for term in 0..k {
        // SAFETY: `b` holds `width` elements of each of `k` rows.
        let line = unsafe { b.get_unchecked(term * n..term * n + width) };
        // SAFETY: `line` has `second` elements more than a register.
        let (left, right) = unsafe { (line.get_unchecked(..V::LEN), line.get_unchecked(second..width)) };
        let (left, right) = (V::from_slice(simd, left), V::from_slice(simd, right));
        for (row, sums) in sums.iter_mut().enumerate() {
            // SAFETY: `a` holds `H` rows of `k`.
            let factor = V::splat(simd, *unsafe { a.get_unchecked(row * k + term) });
            *sums = [factor.mul_add(left, sums[0]), factor.mul_add(right, sums[1])];
        }
    }
    for (row, [left, right]) in sums.into_iter().enumerate() {
        // SAFETY: `c` holds `width` elements of each of `H` rows, which is `second` more than a register.
        unsafe {
            left.store_slice(c.get_unchecked_mut(row * n..row * n + V::LEN));
            right.store_slice(c.get_unchecked_mut(row * n + second..row * n + width));
        }
    }
}
