//! The innermost loops of a product: a few rows of the left-hand side meet a panel of the right in registers.
#![allow(unsafe_code)]

use std::hint::black_box;
use std::mem::MaybeUninit;
use std::slice::{from_raw_parts, from_raw_parts_mut};

use crate::cpu::machine::prefetch::{prefetch_far, prefetch_near};
use crate::math::{Isa, Lane, Native, Register, Vector};

/// The rows of a strip. With [`panel_registers`], its sums leave just enough registers for the operands.
pub(super) const HEIGHT: usize = 6;

/// The registers across a panel.
const fn panel_registers<I: Isa>() -> usize {
    I::REGISTERS / 8
}

/// The elements of a register, and the columns of a panel.
pub(super) fn registers<T: Lane, I: Isa>(_: I) -> (usize, usize) {
    (Native::<T, I>::LEN, panel_registers::<I>() * Native::<T, I>::LEN)
}

/// A product of `rows` by `depth` and `depth` by `columns` elements, none of those zero.
#[derive(Clone, Copy)]
pub(super) struct Operands<T> {
    pub(super) rows: usize,
    pub(super) depth: usize,
    pub(super) columns: usize,
    /// Element `[i, p]` of the left-hand side is at `lhs + i * lhs_strides[0] + p * lhs_strides[1]`.
    pub(super) lhs: *const T,
    pub(super) lhs_strides: [isize; 2],
    /// Row `p` of panel `j` is contiguous, at `rhs + j * rhs_strides[0] + p * rhs_strides[1]`.
    pub(super) rhs: *const T,
    pub(super) rhs_strides: [isize; 2],
    /// Row `i` of the results is contiguous, at `results + i * results_stride`.
    pub(super) results: *mut T,
    pub(super) results_stride: usize,
    /// Whether the product is added to the results, or replaces them.
    pub(super) accumulate: bool,
}

/// Each result adds its terms in order, whichever strip or panel it is in.
///
/// # Safety
///
/// Both sides are readable, the rows of the last panel up to a whole number of registers. The results are
/// writable, initialised if `accumulate`, and used by nothing else.
pub(super) unsafe fn multiply<T: Lane, I: Isa>(isa: I, all: &Operands<T>) {
    let mut first = 0;
    while first < all.rows {
        let rest = Operands {
            lhs: all.lhs.wrapping_offset(first as isize * all.lhs_strides[0]),
            results: all.results.wrapping_add(first * all.results_stride),
            rows: all.rows - first,
            ..*all
        };
        // A left-hand side that is a tall matrix transposed is read in one sweep, a block at a time. Each strip fetches
        // its share of the next block.
        let upcoming = (all.lhs_strides[0] == 1).then(|| {
            let block = all.lhs_strides[1].wrapping_mul(all.depth as isize);
            all.lhs.wrapping_offset(block).wrapping_add(first * all.depth)
        });
        // SAFETY: each strip is no taller than the rows that remain.
        first += unsafe {
            match rest.rows {
                // One register across needs more rows to hide the latency of its sums.
                8.. if all.columns <= Native::<T, I>::LEN => strip::<8, T, I>(isa, &rest, upcoming),
                1 => strip::<1, T, I>(isa, &rest, upcoming),
                2 | 3 => strip::<2, T, I>(isa, &rest, upcoming),
                4 | 5 | 8 => strip::<4, T, I>(isa, &rest, upcoming),
                _ => strip::<HEIGHT, T, I>(isa, &rest, upcoming),
            }
        };
    }
}

/// Multiplies the first `ROWS` rows, and returns `ROWS`.
///
/// # Safety
///
/// As for [`multiply`], and there are that many rows.
#[inline(never)]
unsafe fn strip<const ROWS: usize, T: Lane, I: Isa>(
    isa: I,
    operands: &Operands<T>,
    upcoming: Option<*const T>,
) -> usize {
    isa.enable(
        #[inline(always)]
        move || {
            let (lanes, mut rest) = (Native::<T, I>::LEN, *operands);
            let width = panel_registers::<I>() * lanes;
            let row = |index: usize| rest.lhs.wrapping_offset(index as isize * rest.lhs_strides[0]);
            // If it sees how the rows are spaced, the compiler steps from one to the next in the inner loop.
            let rows = black_box(std::array::from_fn(row));
            // Each tile fetches two rows of the next strip.
            let (mut ahead, last_ahead) =
                (row(ROWS), row(2 * ROWS).wrapping_offset(-2 * rest.lhs_strides[0]));
            loop {
                let wide = const { ROWS <= HEIGHT && panel_registers::<I>() > 2 };
                // SAFETY: no tile has a register that lies wholly past the last column.
                unsafe {
                    match rest.columns.div_ceil(lanes) {
                        4.. if wide => tile::<ROWS, 4, T, I>(isa, &rest, &rows, ahead, upcoming),
                        3 if wide => tile::<ROWS, 3, T, I>(isa, &rest, &rows, ahead, upcoming),
                        2.. if const { ROWS <= HEIGHT } => {
                            tile::<ROWS, 2, T, I>(isa, &rest, &rows, ahead, upcoming)
                        }
                        _ => tile::<ROWS, 1, T, I>(isa, &rest, &rows, ahead, upcoming),
                    }
                }
                if rest.columns <= width {
                    break;
                }
                if ahead != last_ahead {
                    ahead = ahead.wrapping_offset(2 * rest.lhs_strides[0]);
                }
                rest.columns -= width;
                rest.rhs = rest.rhs.wrapping_offset(rest.rhs_strides[0]);
                rest.results = rest.results.wrapping_add(width);
            }
        },
    );
    ROWS
}

/// Multiplies `rows` by the first panel, and prefetches the two rows from `ahead` and the elements from `upcoming`.
///
/// # Safety
///
/// As for [`strip`]; `rows` are its rows, and the columns reach into the last of the `REGISTERS`.
#[inline(always)]
unsafe fn tile<const ROWS: usize, const REGISTERS: usize, T: Lane, I: Isa>(
    isa: I,
    at: &Operands<T>,
    rows: &[*const T; ROWS],
    ahead: *const T,
    upcoming: Option<*const T>,
) {
    let (lanes, zero) = (Native::<T, I>::LEN, Native::<T, I>::filled(isa, T::default()));
    let place = |row: usize, k: usize| at.results.wrapping_add(row * at.results_stride + k * lanes);
    if at.depth >= 32 {
        for row in 0..ROWS {
            for k in (0..REGISTERS).step_by((64 / size_of::<T>() / lanes).max(1)) {
                prefetch_near(place(row, k));
            }
        }
    }
    let mut sums = [[zero; REGISTERS]; ROWS];
    let (mut offset, mut rhs, mut depth) = (0, at.rhs, at.depth);
    // The bulk of a large product has constant strides, which spare most of the instructions that count.
    if const { ROWS == HEIGHT && REGISTERS == panel_registers::<I>() }
        && at.lhs_strides[1] == 1
        && at.rhs_strides[1] == (REGISTERS * lanes) as isize
    {
        while depth >= 4 {
            prefetch_far(ahead.wrapping_offset(offset));
            prefetch_far(ahead.wrapping_offset(offset + at.lhs_strides[0]));
            for step in 0..4 {
                // SAFETY: four more terms remain.
                unsafe {
                    add_term(&mut sums, rows, offset + step, rhs.add(step as usize * REGISTERS * lanes))
                };
            }
            (offset, rhs, depth) = (offset + 4, rhs.wrapping_add(4 * REGISTERS * lanes), depth - 4);
        }
    }
    // A narrow product reads each row of the left just once, so memory sets its pace. It fetches the whole of the
    // next strip, a line of each row at a time. Wider tiles lose more by that than they gain.
    if const { ROWS >= HEIGHT && REGISTERS <= 2 } && at.lhs_strides[1] == 1 {
        let line = 64 / size_of::<T>();
        while depth >= line {
            for row in rows {
                prefetch_far(row.wrapping_offset(ROWS as isize * at.lhs_strides[0] + offset));
            }
            for _ in 0..line {
                // SAFETY: a line of terms remained.
                unsafe { add_term(&mut sums, rows, offset, rhs) };
                (offset, rhs) = (offset + 1, rhs.wrapping_offset(at.rhs_strides[1]));
            }
            depth -= line;
        }
    }
    let (mut fetched, step) = upcoming.map_or((rhs, 0), |upcoming| (upcoming, ROWS));
    for _ in 0..depth {
        if const { REGISTERS <= 2 } {
            prefetch_far(fetched);
            fetched = fetched.wrapping_add(step);
        }
        // SAFETY: another term remains.
        unsafe { add_term(&mut sums, rows, offset, rhs) };
        offset += at.lhs_strides[1];
        rhs = rhs.wrapping_offset(at.rhs_strides[1]);
    }
    // Writing part of a register takes too much code to be unrolled, and a loop over `sums` would keep them in
    // memory throughout. So that loop has a copy of the last column.
    let (last, ends) = (at.columns - (REGISTERS - 1) * lanes, sums.map(|sums| sums[REGISTERS - 1]));
    for (row, sums) in sums.iter().enumerate() {
        for (k, &sum) in sums.iter().enumerate() {
            if k + 1 < REGISTERS || last >= lanes {
                // SAFETY: the whole register lies within the columns.
                unsafe { write(sum, place(row, k), lanes, at.accumulate) };
            }
        }
    }
    if last < lanes {
        for (row, &sum) in ends.iter().enumerate() {
            // SAFETY: the last register holds this many columns.
            unsafe { write(sum, place(row, REGISTERS - 1), last, at.accumulate) };
        }
    }
}

/// # Safety
///
/// The `len` results from `place` are the caller's own, and initialised if `accumulate`.
#[inline(always)]
unsafe fn write<V: Register>(sum: V, place: *mut V::Lane, len: usize, accumulate: bool) {
    // SAFETY: the caller's promise.
    unsafe {
        let sum = if accumulate { sum + V::load_first(sum.isa(), from_raw_parts(place, len)) } else { sum };
        sum.store_first(from_raw_parts_mut(place.cast::<MaybeUninit<V::Lane>>(), len));
    }
}

/// # Safety
///
/// The element at `offset` from each of `rows` is readable, and so are the `REGISTERS` from `rhs`.
#[inline(always)]
unsafe fn add_term<const ROWS: usize, const REGISTERS: usize, V: Vector>(
    sums: &mut [[V; REGISTERS]; ROWS],
    rows: &[*const V::Lane; ROWS],
    offset: isize,
    rhs: *const V::Lane,
) {
    let mut factors = sums[0];
    for (k, factor) in factors.iter_mut().enumerate() {
        // SAFETY: the caller's promise.
        *factor = V::load(factor.isa(), unsafe { from_raw_parts(rhs.add(k * V::LEN), V::LEN) });
    }
    for (sums, row) in sums.iter_mut().zip(rows) {
        // SAFETY: the caller's promise.
        let x = factors[0].splat(unsafe { *row.offset(offset) });
        for (sum, &factor) in sums.iter_mut().zip(&factors) {
            *sum = x.mul_add(factor, *sum);
        }
    }
}
