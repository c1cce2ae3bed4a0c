//! `argmax` and `argmin` of floats down columns or along short lanes, for a whole row of results at a time.

use std::hint::select_unpredictable;

use super::kernels::Fold;
use super::layout::{followed_by, gap};
use crate::cpu::machine::isa::vectorized;
use crate::cpu::machine::threads::Units;
use crate::cpu::traversal::reader::Reader;
use crate::dtype::{BinaryOp, DType, with_dtype};
use crate::error::Result;
use crate::math::Lane;
use crate::storage::Output;
use crate::storage::nest::{Axes, Axis, Nest, for_each_box, volume};

/// The longest lane that is too short to repay vector passes of its own.
const SHORT: usize = 32;

/// The most results that are found together.
const WIDTH: usize = 1024;

/// Whether [`find`] suits this layout.
pub(super) fn takes(fold: &Fold, kept: &Reader<'_>, axis: Axis) -> bool {
    let is_denser = |row: &Axis| row.len >= SHORT && gap(row.strides[0]) < gap(axis.strides[0]);
    matches!(fold.dtype, DType::F32 | DType::F64)
        && u32::try_from(axis.len).is_ok()
        && kept.nest.axes.last().is_some_and(|row| axis.len <= SHORT || is_denser(row))
}

/// Appends the position of the extreme along `axis`, at each position of `kept`.
pub(super) fn find(fold: &Fold, kept: &Reader<'_>, axis: Axis, output: &mut Output<'_>) -> Result<()> {
    // Short lanes are transposed, a first-level cache of them at a time.
    let width = if axis.len <= SHORT { WIDTH / 4 } else { WIDTH };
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
                    outcome = with_dtype!(fold.dtype, T in [F32 F64] => of_columns::<T>(&rows, dims, fold.op, output));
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
    let sign = T::narrow(if op == BinaryOp::Maximum { 1.0 } else { -1.0 });
    let (mut leaders, mut places) = (vec![T::narrow(f64::NEG_INFINITY); width], vec![0u32; width]);
    rows.for_each_rows(0..height, width, T::DTYPE, &mut |rows, elements| {
        let (leaders, places) = (&mut leaders[..], &mut places[..]);
        vectorized::<true, _>(
            #[inline(always)]
            move || {
                for (row, elements) in rows.zip(elements.get::<T>().chunks_exact(width)) {
                    for ((leader, place), &x) in leaders.iter_mut().zip(places.iter_mut()).zip(elements) {
                        let (x, held) = (x * sign, *leader);
                        let stays = (x <= held) | held.partial_cmp(&held).is_none();
                        *leader = select_unpredictable(stays, held, x);
                        *place = select_unpredictable(stays, *place, row as u32);
                    }
                }
            },
        );
        Ok(())
    })?;
    output.writer().extend(places.into_iter().map(i64::from));
    Ok(())
}
