//! The passes of cross-entropy over rows that fill many registers. Each row is fetched once.

use std::ops::Range;

use super::{COST, Measures, Rows, Slopes};
use crate::backend::{Array, Cpu};
use crate::cpu::machine::isa::dispatch;
use crate::cpu::machine::prefetch::prefetch_far;
use crate::cpu::machine::threads::Units;
use crate::cpu::nn::rows::{append, sums, times};
use crate::cpu::reduce::horizontal::extreme;
use crate::cpu::traversal::reader::Reader;
use crate::error::Result;
use crate::math::{Isa, Lane, Native, Register, Vector, exp_of_nonpositive};

/// The weights that are added in registers before they join a row's total.
const RUN: usize = 1024;

pub(super) fn measure<T: Lane>(
    rows: &Rows<'_, T>,
    range: Range<usize>,
    found: Measures<'_, T>,
) -> Result<()> {
    let (reader, first) = (Reader::new(rows.x, 0..rows.x.rank()), range.start);
    reader.for_each_rows(range, rows.classes, T::DTYPE, &mut |range, x| {
        dispatch!(isa => for (number, row) in range.zip(x.get::<T>().chunks_exact(rows.classes)) {
            let (top, k) = (extreme::<true, T, _>(isa, row), number - first);
            (found.top[k], found.rest[k]) = (top, weights_less_one(isa, row, top));
            found.label_gap[k] = top - row[rows.labels[number] as usize];
            if let Some(soft) = rows.soft {
                [found.soft_gap[k]] = sums(isa, [row, soft], #[inline(always)] |[x, soft]| {
                    [times(x.splat(top) - x, soft)]
                });
            }
        });
        Ok(())
    })
}

#[inline(always)]
fn weights_less_one<T: Lane, I: Isa>(isa: I, row: &[T], top: T) -> T {
    let (lanes, zero) = (Native::<T, I>::LEN, Native::<T, I>::filled(isa, T::default()));
    let (mut ones, mut rest) = (zero, 0.0);
    for run in row.chunks(RUN) {
        let mut small = zero;
        for part in run.chunks(lanes) {
            // The next row arrives meanwhile, so that the search for its top does not wait for memory.
            prefetch_far(part.as_ptr().wrapping_add(row.len()));
            let x = if part.len() == lanes {
                Native::<T, I>::load(isa, part)
            } else {
                let present = zero.positions().below(part.len() as f64);
                Native::<T, I>::load_first(isa, part).when(present, zero.constant(f64::NEG_INFINITY))
            };
            let weight = exp_of_nonpositive(x - x.splat(top));
            let is_one = zero.constant(1.0).le(weight);
            (ones, small) = (ones + weight.only(is_one), small + weight.only(!is_one));
        }
        rest += small.total().widen();
    }
    T::narrow(rest + (ones.total().widen() - 1.0))
}

pub(super) fn gradient<T: Lane>(rows: &Rows<'_, T>, slopes: &Slopes<'_, T>) -> Result<Array<Cpu>> {
    let Rows { x, classes, labels, soft } = *rows;
    let reader = Reader::new(x, 0..x.rank());
    Array::build(T::DTYPE, x.dims(), |output| {
        Units { count: labels.len(), len: classes, work: COST.of(x.len()) }.fill(output, &|range, output| {
            reader.for_each_rows(range, classes, T::DTYPE, &mut |range, x| {
                dispatch!(isa => for (k, row) in range.zip(x.get::<T>().chunks_exact(classes)) {
                    let (mut writer, top, scale) = (output.writer(), slopes.top[k], slopes.scale[k]);
                    append(isa, [row], &mut writer, #[inline(always)] |[x]| {
                        times(exp_of_nonpositive(x - x.splat(top)), x.splat(scale))
                    });
                    let (written, g) = (writer.written(), slopes.g[k]);
                    written[labels[k] as usize] = slopes.at_label[k];
                    written.iter_mut().zip(soft.unwrap_or_default()).for_each(|(slot, &soft)| *slot -= g * soft);
                });
                Ok(())
            })
        })
    })
}
