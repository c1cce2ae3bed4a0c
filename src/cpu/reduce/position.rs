//! `argmax` and `argmin`: the extreme is found first, and then the place where it first stands.

use std::ops::Range;

use super::horizontal::LEAF;
use super::kernels::Fold;
use super::rows;
use crate::cpu::machine::isa::vectorized;
use crate::cpu::machine::threads::Units;
use crate::cpu::traversal::reader::Reader;
use crate::dtype::{Comparison, DType, Element, with_dtype};
use crate::error::Result;
use crate::storage::{Output, Scratch, Slice};

/// The elements that are tested together, without a branch.
const SPAN: usize = 32;

/// Appends the position of the extreme within each `len` elements of `reader`.
pub(super) fn find(fold: &Fold, reader: &Reader<'_>, len: usize, output: &mut Output<'_>) -> Result<()> {
    let total = reader.nest.len();
    Units { count: total / len, len: 1, work: fold.work(total) }.fill(output, &|lanes, output| {
        if len <= LEAF {
            let kernel = |lanes: Slice<'_>, output: &mut Output<'_>| {
                in_lanes(fold, lanes, len, output);
                Ok(())
            };
            return reader.read_rows(lanes, len, fold.dtype, &kernel, output);
        }
        for start in lanes.map(|lane| lane * len) {
            output.writer().push(in_range(fold, reader, start..start + len)? as i64);
        }
        Ok(())
    })
}

/// Only the first of the parts that hold the extreme is read a second time.
fn in_range(fold: &Fold, reader: &Reader<'_>, range: Range<usize>) -> Result<usize> {
    let in_lane = |lane: Slice<'_>| {
        let mut position = [0i64];
        Output::overwrite(&mut position, |output| in_lanes(fold, lane, lane.len(), output));
        position[0] as usize
    };
    if range.len() <= LEAF {
        let mut position = 0;
        reader.read(range, fold.dtype, &mut |lane| {
            position = in_lane(lane);
            Ok(())
        })?;
        return Ok(position);
    }
    let (extremes, step) = rows::partials(fold, reader, range.clone())?;
    let skipped = in_lane(extremes.values()) * step;
    let start = range.start + skipped;
    Ok(skipped + in_range(fold, reader, start..range.end.min(start + step))?)
}

fn in_lanes(fold: &Fold, lanes: Slice<'_>, len: usize, output: &mut Output<'_>) {
    let search: fn(Slice<'_>, Slice<'_>, &mut Output<'_>) = match fold.dtype {
        DType::F32 | DType::F64 => with_dtype!(fold.dtype, T in [F32 F64] => search::<512, T>),
        dtype => with_dtype!(dtype.carrier(), T in [Bool U8 U16 U32 U64 String] => search::<128, T>),
    };
    // Few enough lanes at a time that the search finds them still in the cache.
    let step = (Scratch::BYTES / fold.dtype.element_size() / len).max(1) * len;
    let mut scratch = Scratch::new(fold.dtype);
    for start in (0..lanes.len()).step_by(step) {
        let group = lanes.part(start, step.min(lanes.len() - start));
        search(
            group,
            scratch.refill(group.len() / len, |extremes| (fold.rows)(group, len, extremes)),
            output,
        );
    }
}

/// Appends where each of `extremes` first stands in its lane. A lane that holds NaN has it as its extreme.
fn search<const BITS: usize, T: Element>(lanes: Slice<'_>, extremes: Slice<'_>, output: &mut Output<'_>) {
    let lanes = lanes.get::<T>().chunks_exact(lanes.len() / extremes.len());
    vectorized::<BITS, _>(
        #[inline(always)]
        || {
            let mut writer = output.writer();
            for (lane, extreme) in lanes.zip(extremes.get::<T>()) {
                let hit = |x: &T| {
                    T::compare(Comparison::Equal, x, extreme) | T::compare(Comparison::NotEqual, x, x)
                };
                let mut start = 0;
                for span in lane.as_chunks::<SPAN>().0 {
                    if span.iter().fold(false, |any, x| any | hit(x)) {
                        break;
                    }
                    start += SPAN;
                }
                let span = &lane[start..lane.len().min(start + SPAN)];
                let places = span.iter().zip(0u32..).map(|(x, place)| if hit(x) { place } else { u32::MAX });
                writer.push((start + places.fold(u32::MAX, u32::min) as usize) as i64);
            }
        },
    );
}
