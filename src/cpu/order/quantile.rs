//! A quantile of each lane, found by selection and not by sorting.

use super::keys::{Bits, Keys};
use super::quicksort::{Quicksort, SPARE};
use super::{scratch, short};
use crate::backend::{Array, Cpu, SortOrder, Statistic};
use crate::cpu::machine::threads::Cost;
use crate::cpu::traversal::convert;
use crate::cpu::traversal::reader::Lanes;
use crate::dtype::{DType, with_dtype};
use crate::error::Result;
use crate::math::Lane;
use crate::math::statistics::interpolate;
use crate::storage::{Output, Scratch, Slice};

/// So many lanes' results are converted together.
const BATCH: usize = 512;

/// Whether [`of_long_floats`] takes the lanes along the last axis.
pub(crate) fn has_long_floats(x: &Array<Cpu>) -> bool {
    matches!(x.dtype, DType::F32 | DType::F64) && x.dims()[x.rank() - 1] > SPARE
}

/// Partitions in registers. A lane's NaNs are left out if `skips_nan`, or else make its result NaN.
pub(crate) fn of_long_floats(x: &Array<Cpu>, q: f64, skips_nan: bool) -> Result<Array<Cpu>> {
    fn of_lanes<T: Lane>(
        lanes: &[T],
        len: usize,
        q: f64,
        skips_nan: bool,
        output: &mut Output<'_>,
    ) -> Result<()> {
        let (mut copy, mut sorter) = (scratch(len)?, Quicksort::new(len));
        copy.resize(len, T::default());
        for lane in lanes.chunks_exact(len) {
            let mut count = 0;
            for &x in lane {
                copy[count] = x;
                count += usize::from(!x.widen().is_nan());
            }
            let mut result = f64::NAN;
            if count == len || skips_nan && count != 0 {
                let place = q * (count - 1) as f64;
                let (low, high) = (place as usize, (place as usize + 1).min(count - 1));
                sorter.select(&mut copy[..count], low..high + 1);
                // The sum makes either zero positive, as it is in a short lane.
                result = interpolate(copy[low].widen() + 0.0, copy[high].widen() + 0.0, place.fract());
            }
            output.writer().push(T::narrow(result));
        }
        Ok(())
    }

    let (last, dtype) = (x.rank() - 1, x.dtype);
    Lanes { operand: dtype, result: dtype, result_len: 1, cost: Cost(4) }.map(x, last, &|lanes, output| {
        with_dtype!(dtype, T in [F32 F64] => of_lanes::<T>(lanes.get(), x.dims()[last], q, skips_nan, output))
    })
}

pub(crate) fn quantile(x: &Array<Cpu>, q: f64) -> Result<Array<Cpu>> {
    if has_long_floats(x) {
        return of_long_floats(x, q, false);
    }
    let (last, operand) = (x.rank() - 1, if x.dtype == DType::Bool { DType::U8 } else { x.dtype });
    let (len, result) = (x.dims()[last], Statistic::output(x.dtype));
    Lanes { operand, result, result_len: 1, cost: Cost(8) }.map(x, last, &|lanes, output| {
        with_dtype!(operand.carrier(), K in [U8 U16 U32 U64] => of_lanes::<K>(lanes, len, q, output))
    })
}

#[inline(never)]
fn of_lanes<K: Bits>(lanes: Slice<'_>, len: usize, q: f64, output: &mut Output<'_>) -> Result<()> {
    let (keys, place) = (Keys::<K>::new(lanes.dtype(), SortOrder::Ascending), q * (len - 1) as f64);
    let low = place as usize;
    let (mut copy, mut neighbours) = (scratch(len)?, Scratch::new(lanes.dtype()));
    for batch in lanes.get::<K>().chunks(BATCH.saturating_mul(len)) {
        let count = batch.len() / len;
        let neighbours = neighbours.refill(2 * count, |neighbours| {
            if len <= short::LONGEST {
                return short::for_each_tile(batch, len, keys, &mut |lanes, orders| {
                    neighbours.writer().extend_arrays(lanes.len() / len, |lane| {
                        let at = |rank: usize| {
                            lanes[lane * len + usize::from(orders[lane * len + rank.min(len - 1)])]
                        };
                        if keys.is_nan(at(len)) { [at(len); 2] } else { [at(low), at(low + 1)] }
                            .map(|bits| keys.bits(keys.key(bits)))
                    });
                });
            }
            for lane in batch.chunks_exact(len) {
                copy.clear();
                copy.extend(lane.iter().map(|&bits| keys.key(bits)));
                let (_, &mut low, above) = copy.select_nth_unstable(low);
                let high = above.iter().copied().min().unwrap_or(low);
                let top = keys.bits(above.iter().copied().max().unwrap_or(low));
                let pair = if keys.is_nan(top) { [top; 2] } else { [keys.bits(low), keys.bits(high)] };
                neighbours.writer().extend_from_slice(&pair);
            }
        });
        let (pairs, results) = (&mut [0.0; 2 * BATCH][..2 * count], &mut [0.0; BATCH][..count]);
        Output::overwrite(pairs, |pairs| convert::append(neighbours, pairs));
        for (result, &[low, high]) in results.iter_mut().zip(pairs.as_chunks().0) {
            *result = interpolate(low, high, place.fract());
        }
        convert::append(Slice::new(results), output);
    }
    Ok(())
}
