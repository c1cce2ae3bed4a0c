//! `argmax` and `argmin` down columns or along short lanes, for a whole row of results at a time.

use super::kernels::Fold;
use super::layout::{followed_by, gap};
use crate::cpu::machine::isa::dispatch;
use crate::cpu::machine::threads::Units;
use crate::cpu::traversal::reader::Reader;
use crate::dtype::{BinaryOp, DType, with_dtype};
use crate::error::Result;
use crate::math::{Isa, Lane, Native, Register, Vector};
use crate::storage::nest::{Axes, Axis, Nest, for_each_box, volume};
use crate::storage::{Output, Scratch};

/// The longest lane that is too short to repay vector passes of its own.
const SHORT: usize = 32;

/// The most results that are found together.
const WIDTH: usize = 1024;

/// So many rows are read side by side: few enough for the processor to prefetch each.
const BAND: usize = 12;

/// Whether [`find`] suits this layout.
pub(super) fn takes(fold: &Fold, kept: &Reader<'_>, axis: Axis) -> bool {
    let is_denser = |row: &Axis| row.len >= SHORT && gap(row.strides[0]) < gap(axis.strides[0]);
    // A float must hold each element exactly.
    !matches!(fold.dtype, DType::I64 | DType::U64 | DType::String)
        && u32::try_from(axis.len).is_ok()
        && kept.nest.axes.last().is_some_and(|row| axis.len <= SHORT || is_denser(row))
}

/// Appends the position of the extreme along `axis`, at each position of `kept`.
pub(super) fn find(fold: &Fold, kept: &Reader<'_>, axis: Axis, output: &mut Output<'_>) -> Result<()> {
    // Short lanes are transposed, a first-level cache of them at a time.
    let width = if axis.len <= SHORT {
        (Scratch::BYTES / fold.dtype.widened().element_size() / axis.len / 16 * 16).min(WIDTH)
    } else {
        WIDTH
    };
    let count = kept.nest.len();
    // Threads that shared a few long columns would each read only short runs of memory.
    let work = if axis.len <= SHORT || count >= 8 * WIDTH { count * axis.len } else { 0 };
    Units { count, len: 1, work }.fill(output, &|results, output| {
        let mut outcome = Ok(());
        for start in results.clone().step_by(width) {
            for_each_box(&kept.nest.axes, kept.nest.origin, start..results.end.min(start + width), &mut |axes, origin| {
                let rows = Reader { values: kept.values, nest: Nest { axes: Axes::from_slice(&[axis]), origin } };
                let (rows, dims) = (followed_by(rows, axes), [axis.len, volume(axes)]);
                if outcome.is_ok() {
                    outcome = with_dtype!(fold.dtype.widened(), T in [F32 F64] => of_columns::<T>(&rows, dims, fold.op, output));
                }
            });
        }
        outcome
    })
}

/// Only a greater element takes the lead, and nothing takes it from NaN.
fn of_columns<T: Lane>(
    rows: &Reader<'_>,
    [height, width]: [usize; 2],
    op: BinaryOp,
    output: &mut Output<'_>,
) -> Result<()> {
    let (sign, padded) = (if op == BinaryOp::Maximum { 0.0 } else { -0.0 }, width.next_multiple_of(16));
    let mut state = vec![T::narrow(f64::NEG_INFINITY); 2 * padded];
    let (leaders, places) = state.split_at_mut(padded);
    places.fill(T::default());
    rows.for_each_rows(0..height, width, T::DTYPE, &mut |rows, elements| {
        for (first, band) in rows.step_by(BAND).zip(elements.get::<T>().chunks(BAND * width)) {
            dispatch!(isa => challenge(isa, band, [first, width], sign, [leaders, places]));
        }
        Ok(())
    })?;
    output.writer().map(&places[..width], |place| place.bits() as i64);
    Ok(())
}

/// Takes some rows of `width`, from the row `first`. The bits of each of `places` are the number of a row.
#[inline(always)]
fn challenge<T: Lane, I: Isa>(
    isa: I,
    rows: &[T],
    [first, width]: [usize; 2],
    sign: f64,
    [leaders, places]: [&mut [T]; 2],
) {
    let lanes = Native::<T, I>::LEN;
    let sign = Native::<T, I>::filled(isa, T::narrow(sign));
    for column in (0..width.div_ceil(lanes)).map(|register| register * lanes) {
        let (leaders, places) = (&mut leaders[column..][..lanes], &mut places[column..][..lanes]);
        let (mut leader, mut place) = (Native::<T, I>::load(isa, leaders), Native::<T, I>::load(isa, places));
        let (mut row, mut at) = (sign.bit_pattern(first as u64), column);
        while at < rows.len() {
            // Lanes past the end of a row are ignored.
            let x = match rows.get(at..at + lanes) {
                Some(register) => Native::<T, I>::load(isa, register),
                None => Native::<T, I>::load_first(isa, &rows[at..]),
            };
            let leads = !x.xor(sign).le(leader) & leader.le(leader);
            (leader, place) = (x.xor(sign).when(leads, leader), row.when(leads, place));
            (row, at) = (row.add_bits(sign.bit_pattern(1)), at + width);
        }
        leader.store(leaders);
        place.store(places);
    }
}
