//! The positions that put each lane in order.
//!
//! A number's key and its position are packed into one unsigned integer that sorts as the pair should. No two are
//! equal, so an unstable sort gives the stable order.

use super::keys::{Bits, Keys, range_of};
use super::quicksort::Quicksort;
use super::{scratch, short};
use crate::backend::{Array, Cpu, SortOrder};
use crate::cpu::machine::isa::vectorized;
use crate::cpu::machine::threads::Cost;
use crate::cpu::traversal::reader::Lanes;
use crate::dtype::{DType, convert, with_dtype};
use crate::error::Result;
use crate::storage::Output;

/// So many elements are tested together for any that could be among the best.
const SPAN: usize = 64;

/// So many running minima are kept side by side.
const COLUMNS: usize = 32;

pub(crate) fn argsort(x: &Array<Cpu>, axis: usize, order: SortOrder, keep: usize) -> Result<Array<Cpu>> {
    let len = x.dims()[axis];
    let operand = match x.dtype {
        DType::Bool => DType::U8,
        // The position does not fit beside a key of 32 bits.
        DType::U32 | DType::I32 if len > 1 << 30 => DType::I64,
        DType::F32 if len > 1 << 30 => DType::F64,
        other => other,
    };
    let sorter = Sorter { len, keep: keep.min(len) };
    let cost = if sorter.keep > len / 16 { Cost(64) } else { Cost(2) };
    Lanes { operand, result: DType::I64, result_len: sorter.keep, cost }.map(x, axis, &|lanes, output| {
        match operand.carrier() {
            DType::String => sorter.strings(lanes.get(), order, output),
            carrier if len <= short::LONGEST => {
                with_dtype!(carrier, K in [U8 U16 U32 U64] => short::argsort::<K>(lanes.get(), len, sorter.keep, Keys::new(operand, order), output));
                Ok(())
            }
            DType::U64 => sorter.wide(lanes.get(), Keys::new(operand, order), output),
            carrier => with_dtype!(carrier, K in [U8 U16 U32] => {
                sorter.narrow(lanes.get(), Keys::<K>::new(operand, order), output)
            }),
        }
    })
}

struct Sorter {
    len: usize,
    keep: usize,
}

/// Whether any of some numbers has a key below `bound`.
fn any_below<K: Bits>(span: &[K], keys: Keys<K>, bound: K) -> bool {
    vectorized::<256, _>(
        #[inline(always)]
        || span.iter().fold(false, |any, &bits| any | (keys.key(bits) < bound)),
    )
}

impl Sorter {
    #[inline(never)]
    fn narrow<K: Bits>(&self, lanes: &[K], keys: Keys<K>, output: &mut Output<'_>) -> Result<()> {
        // With its top two bits clear, the pair is also a finite float that sorts as it does.
        let shift = 62 - 8 * size_of::<K>();
        let pack = |position, &bits: &K| convert::<K, u64>(&keys.key(bits)) << shift | position as u64;
        let position = |packed: u64| packed & !(u64::MAX << shift);
        if const { size_of::<K>() == 4 } && self.wants_few() {
            return self.select_few(lanes, keys, output, pack, position);
        }
        if self.keep < self.len {
            let may_beat = |span: &[K], bound: u64| any_below(span, keys, convert(&(bound >> shift)));
            return self.select(lanes, output, pack, may_beat, position);
        }
        let mut quicksort = Quicksort::new(self.len);
        for lane in lanes.chunks_exact(self.len) {
            let mut writer = output.writer();
            vectorized::<256, _>(
                #[inline(always)]
                || {
                    writer.extend_arrays(
                        lane.len(),
                        #[inline(always)]
                        |k| [f64::from_bits(pack(k, &lane[k]))],
                    )
                },
            );
            quicksort.sort(writer.written());
            writer
                .written()
                .iter_mut()
                .for_each(|packed| *packed = f64::from_bits(position(packed.to_bits())));
        }
        Ok(())
    }

    #[inline(never)]
    fn wide(&self, lanes: &[u64], keys: Keys<u64>, output: &mut Output<'_>) -> Result<()> {
        let pack = |position, &bits: &u64| u128::from(keys.key(bits)) << 64 | position as u128;
        let may_beat = |span: &[u64], bound: u128| any_below(span, keys, (bound >> 64) as u64);
        if self.wants_few() {
            return self.select_few(lanes, keys, output, pack, |packed| packed as u64);
        }
        if self.keep < self.len {
            return self.select(lanes, output, pack, may_beat, |packed| packed as u64);
        }
        let (mut quicksort, bits) = (Quicksort::<f64>::new(self.len), self.len.ilog2() + 1);
        for lane in lanes.chunks_exact(self.len) {
            let mut writer = output.writer();
            writer.map(lane, |&bits| keys.key(bits));
            // Only the leading bits of a key fit beside its position. The few keys that share those are sorted again.
            let packed = writer.written();
            let (least, greatest) = range_of(packed);
            let dropped = (u64::BITS - (greatest - least).leading_zeros() + bits).saturating_sub(62);
            packed
                .iter_mut()
                .zip(0..)
                .for_each(|(key, position)| *key = (*key - least) >> dropped << bits | position);
            Output::overwrite(packed, |floats| quicksort.sort(floats.writer().slots(self.len)));
            for ties in packed.chunk_by_mut(|a, b| a >> bits == b >> bits) {
                ties.iter_mut().for_each(|packed| *packed &= !(u64::MAX << bits));
                let pair = |&position: &u64| (keys.key(lane[position as usize]), position);
                if dropped != 0 && ties.len() > 1 {
                    ties.sort_unstable_by_key(pair);
                }
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn strings(&self, lanes: &[String], order: SortOrder, output: &mut Output<'_>) -> Result<()> {
        let mut positions = scratch::<usize>(self.len)?;
        for lane in lanes.chunks_exact(self.len) {
            positions.clear();
            positions.extend(0..self.len);
            positions.sort_unstable_by(|&a, &b| {
                let ascending = lane[a].cmp(&lane[b]);
                if order == SortOrder::Descending { ascending.reverse() } else { ascending }.then(a.cmp(&b))
            });
            output.writer().map(&positions[..self.keep], |&position| position as i64);
        }
        Ok(())
    }

    /// Whether a few are kept of a lane that stays in the cache.
    fn wants_few(&self) -> bool {
        self.keep <= COLUMNS / 2 && (2 * COLUMNS..=16 << 10).contains(&self.len)
    }

    /// Reads a lane as rows of [`COLUMNS`]. The best `keep` of the columns' best set a bound, which few others meet.
    #[inline(never)]
    fn select_few<K: Bits, P: Ord + Copy>(
        &self,
        lanes: &[K],
        keys: Keys<K>,
        output: &mut Output<'_>,
        pack: impl Fn(usize, &K) -> P,
        position: impl Fn(P) -> u64,
    ) -> Result<()> {
        let mut candidates = scratch::<P>(self.len)?;
        for lane in lanes.chunks_exact(self.len) {
            let (rows, rest) = lane.as_chunks::<COLUMNS>();
            let (best, bound) = vectorized::<256, _>(
                #[inline(always)]
                || {
                    let mut best = [K::max_value(); COLUMNS];
                    for row in rows {
                        (0..COLUMNS).for_each(|k| best[k] = best[k].min(keys.key(row[k])));
                    }
                    let mut bound = K::zero();
                    for key in best {
                        let better = best.iter().map(|&other| u8::from(other < key)).sum::<u8>();
                        bound = bound.max(if usize::from(better) < self.keep { key } else { K::zero() });
                    }
                    (best, bound)
                },
            );
            candidates.clear();
            let mut consider = |at: usize| {
                if keys.key(lane[at]) <= bound {
                    candidates.push(pack(at, &lane[at]));
                }
            };
            for column in (0..COLUMNS).filter(|&column| best[column] <= bound) {
                (0..rows.len()).for_each(|row| consider(row * COLUMNS + column));
            }
            (self.len - rest.len()..self.len).for_each(consider);
            if candidates.len() > COLUMNS {
                candidates.select_nth_unstable(self.keep - 1);
                candidates.truncate(self.keep);
            }
            candidates.sort_unstable();
            output.writer().extend(candidates[..self.keep].iter().map(|&packed| position(packed)));
        }
        Ok(())
    }

    /// Keeps a short list of candidates, so that most of a long lane is dismissed a span at a time.
    #[inline(never)]
    fn select<T, P: Ord + Copy>(
        &self,
        lanes: &[T],
        output: &mut Output<'_>,
        pack: impl Fn(usize, &T) -> P,
        may_beat: impl Fn(&[T], P) -> bool,
        position: impl Fn(P) -> u64,
    ) -> Result<()> {
        let Self { len, keep } = *self;
        let room = (keep + (keep / 2).max(SPAN)).min(len);
        let mut candidates = scratch::<P>((room + SPAN).min(len))?;
        // Leaves the best `keep`, and returns the worst of those.
        let shorten = |candidates: &mut Vec<P>| {
            let bound = *candidates.select_nth_unstable(keep - 1).1;
            candidates.truncate(keep);
            bound
        };
        for lane in lanes.chunks_exact(len) {
            let packed = |start: usize, count: usize| {
                (start..).zip(&lane[start..][..count]).map(|(position, x)| pack(position, x))
            };
            candidates.clear();
            candidates.extend(packed(0, room));
            if keep < len {
                let mut bound = shorten(&mut candidates);
                for (start, span) in (room..).step_by(SPAN).zip(lane[room..].chunks(SPAN)) {
                    if may_beat(span, bound) {
                        candidates.extend(packed(start, span.len()).filter(|&packed| packed < bound));
                        if candidates.len() >= room {
                            bound = shorten(&mut candidates);
                        }
                    }
                }
                shorten(&mut candidates);
            }
            candidates.sort_unstable();
            output.writer().extend(candidates.iter().map(|&packed| position(packed)));
        }
        Ok(())
    }
}
