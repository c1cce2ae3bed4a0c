//! Products of `f32` or `f64` whose right-hand side fits the cache.
//!
//! Strips of the left-hand side's rows, read where they lie, meet panels of the right-hand side's columns in
//! registers. There is no other blocking, so the fixed cost is low. Each result adds its terms in order,
//! whichever strip or panel it is in.

use fearless_simd::prelude::*;

use super::matrix::Matrix;
use crate::cpu::isa::dispatch;
use crate::cpu::nest::Axis;
use crate::cpu::parallel::Units;
use crate::cpu::reader::Block;
use crate::cpu::strided;
use crate::dtype::{DType, with_dtype};
use crate::error::Result;
use crate::math::Lane;
use crate::storage::{Output, Scratch};

/// The most that the right-hand side may take: half of a small second-level cache.
const CACHE_BYTES: usize = 256 << 10;

/// The longest sum. `gemm` cuts longer ones into blocks, which is more accurate.
const DEPTH: usize = 2048;

/// The rows of the result that are readied at a time: a multiple of every strip's height.
const GROUP: usize = 24;

/// The most results in a tile: twelve of the widest registers.
const TILE_LEN: usize = 12 * 16;

/// Whether [`product`] takes these.
pub(super) fn takes(a: Matrix<'_>, b: Matrix<'_>) -> bool {
    let dtype = a.values.dtype();
    matches!(dtype, DType::F32 | DType::F64)
        && a.column_stride == 1
        && b.rows <= DEPTH
        && b.rows * b.columns <= CACHE_BYTES / dtype.element_size()
}

pub(super) fn product(a: Matrix<'_>, b: Matrix<'_>, output: &mut Output<'_>) -> Result<()> {
    let dtype = a.values.dtype();
    let lanes = with_dtype!(dtype, T in [F32 F64] => dispatch!(simd => lanes_of::<T, _>(simd)));
    let len = b.rows * ((b.columns + lanes - 1) & !(lanes - 1));
    let pack =
        |output: &mut Output<'_>| with_dtype!(dtype.carrier(), T in [U32 U64] => pack::<T>(b, lanes, output));
    let (mut scratch, block);
    let panels = if len * dtype.element_size() <= Scratch::BYTES {
        scratch = Scratch::new(dtype);
        scratch.refill(len, pack)
    } else {
        block = Block::new(dtype, len, &mut |output| {
            pack(output);
            Ok(())
        })?;
        block.values()
    };
    Units { count: a.rows, len: b.columns, work: super::work(a, b) }.fill(output, &|rows, output| {
        let a = a.with_rows(rows);
        with_dtype!(dtype, T in [F32 F64] => dispatch!(simd => multiply::<T, _>(simd, a, panels.get(), b.columns, output)));
        Ok(())
    })
}

#[inline(always)]
fn lanes_of<T: Lane, S: Simd>(_: S) -> usize {
    <T::Native<S>>::LEN
}

/// Appends `b` as panels: row-major matrices two registers wide. The last is padded to one register or two.
fn pack<T: strided::Carrier>(b: Matrix<'_>, lanes: usize, output: &mut Output<'_>) {
    let (mut writer, mut first) = (output.writer::<T>(), 0);
    while first < b.columns {
        let width = if b.columns - first > lanes { 2 * lanes } else { lanes };
        let rows = Axis { len: b.rows, strides: [b.row_stride, width as isize, 0] };
        let columns = Axis { len: width.min(b.columns - first), strides: [b.column_stride, 1, 0] };
        strided::copy(
            b.values.get(),
            writer.slots(b.rows * width),
            &[rows, columns],
            [b.position(0, first), 0, 0],
        );
        first += width;
    }
}

#[inline(always)]
fn multiply<T: Lane, S: Simd>(simd: S, a: Matrix<'_>, panels: &[T], columns: usize, output: &mut Output<'_>) {
    let (mut writer, mut first) = (output.writer::<T>(), 0);
    while first < a.rows {
        let group = a.with_rows(first..a.rows.min(first + GROUP));
        let (results, mut row) = (writer.slots(group.rows * columns), 0);
        while row < group.rows {
            let (rest, results) = (&group.with_rows(row..group.rows), &mut results[row * columns..]);
            // Twelve registers of sums leave room for the operands even where there are only sixteen.
            row += match rest.rows {
                5.. if columns <= lanes_of::<T, S>(simd) => {
                    strip::<8, T, S>(simd, rest, panels, columns, results)
                }
                ..=4 | 7 | 8 => strip::<4, T, S>(simd, rest, panels, columns, results),
                _ => strip::<6, T, S>(simd, rest, panels, columns, results),
            };
        }
        first += GROUP;
    }
}

/// Sets the first `ROWS` rows of `results`, or as many as `a` has, and returns `ROWS`.
#[inline(never)]
fn strip<const ROWS: usize, T: Lane, S: Simd>(
    simd: S,
    a: &Matrix<'_>,
    mut panels: &[T],
    columns: usize,
    results: &mut [T],
) -> usize {
    simd.vectorize(
        #[inline(always)]
        move || {
            let (lanes, depth, left) = (<T::Native<S>>::LEN, a.columns, a.values.get::<T>());
            // Missing rows repeat the last.
            let mut rows = [left; ROWS];
            for (index, row) in rows.iter_mut().enumerate() {
                *row = &left[a.position(index.min(a.rows - 1), 0)..][..depth];
            }
            let mut place = Place { results, rows: a.rows.min(ROWS), columns, first: 0 };
            while ROWS <= 6 && place.first + lanes < columns {
                place.store(&tile::<ROWS, 2, T, S>(simd, rows, depth, panels));
                panels = &panels[2 * lanes * depth..];
            }
            if place.first < columns {
                place.store(&tile::<ROWS, 1, T, S>(simd, rows, depth, panels));
            }
        },
    );
    ROWS
}

#[inline(always)]
fn tile<const ROWS: usize, const REGISTERS: usize, T: Lane, S: Simd>(
    simd: S,
    rows: [&[T]; ROWS],
    depth: usize,
    panel: &[T],
) -> [[T::Native<S>; REGISTERS]; ROWS] {
    let (lanes, zero) = (<T::Native<S>>::LEN, <T::Native<S>>::splat(simd, T::default()));
    let (mut sums, mut factors) = ([[zero; REGISTERS]; ROWS], [zero; REGISTERS]);
    for (step, line) in (0..depth).zip(panel.chunks_exact(REGISTERS * lanes)) {
        for (k, factor) in factors.iter_mut().enumerate() {
            *factor = SimdBase::from_slice(simd, &line[k * lanes..(k + 1) * lanes]);
        }
        for (sums, row) in sums.iter_mut().zip(&rows) {
            let x = <T::Native<S>>::splat(simd, row[step]);
            for (sum, &factor) in sums.iter_mut().zip(&factors) {
                *sum = x.mul_add(factor, *sum);
            }
        }
    }
    sums
}

/// A strip of the result, and the `first` column that is still to be set.
struct Place<'a, T> {
    results: &'a mut [T],
    rows: usize,
    columns: usize,
    first: usize,
}

impl<T: Lane> Place<'_, T> {
    #[inline(always)]
    fn store<const ROWS: usize, const REGISTERS: usize, S: Simd, V: SimdBase<S, Element = T>>(
        &mut self,
        sums: &[[V; REGISTERS]; ROWS],
    ) {
        let (width, first) = (REGISTERS * V::LEN, self.first);
        self.first += width;
        // If one tile spans the strip, each row's spare lanes may spill into the next, which is set later.
        let spills = first == 0 && (ROWS - 1) * self.columns + width <= self.results.len();
        if self.rows == ROWS && (self.first <= self.columns || spills) {
            return store_rows(sums, &mut self.results[first..], self.columns);
        }
        let (mut whole, len) = ([T::default(); TILE_LEN], width.min(self.columns - first));
        store_rows(sums, &mut whole, width);
        for (row, line) in whole.chunks_exact(width).take(self.rows).enumerate() {
            self.results[first + row * self.columns..][..len].copy_from_slice(&line[..len]);
        }
    }
}

#[inline(always)]
fn store_rows<const ROWS: usize, const REGISTERS: usize, S: Simd, V: SimdBase<S>>(
    sums: &[[V; REGISTERS]; ROWS],
    target: &mut [V::Element],
    stride: usize,
) {
    for (row, sums) in sums.iter().enumerate() {
        let line = &mut target[row * stride..][..REGISTERS * V::LEN];
        for (k, sum) in sums.iter().enumerate() {
            sum.store_slice(&mut line[k * V::LEN..(k + 1) * V::LEN]);
        }
    }
}
