//! Putting each lane in order, in the result's own memory.

use super::keys::{Bits, Keys, range_of};
use super::quicksort::Quicksort;
use super::{scratch, short};
use crate::backend::{Array, Cpu, SortOrder};
use crate::cpu::arrange::copy::copy;
use crate::cpu::machine::isa::vectorized;
use crate::cpu::machine::threads::{Cost, Units};
use crate::cpu::traversal::driver::is_reusable;
use crate::cpu::traversal::reader::{Lanes, Reader};
use crate::dtype::{DType, convert, with_dtype};
use crate::error::Result;
use crate::math::Lane;
use crate::storage::{Output, Slice};

const COST: Cost = Cost(32);

/// A lane of fewer narrow keys than this does not repay counting each value of a byte.
const FEW: usize = 512;

/// So many bytes stay in the second-level cache between being copied and being sorted.
const GROUP_BYTES: usize = 128 << 10;

/// Sorts any ordered dtype but `String`.
pub(crate) fn sort(x: Array<Cpu>, axis: usize, order: SortOrder) -> Result<Array<Cpu>> {
    let (dtype, len, last) = (x.dtype, x.dims()[axis], x.rank() - 1);
    if x.len() == 0 || len <= short::LONGEST && dtype != DType::Bool {
        return Lanes { operand: dtype, result: dtype, result_len: len, cost: COST }.map(
            &x,
            axis,
            &|lanes, output| {
                with_dtype!(dtype.carrier(), K in [U8 U16 U32 U64] => {
                    short::sort::<K>(lanes.get(), len, Keys::new(dtype, order), output);
                });
                Ok(())
            },
        );
    }
    let x = x.move_axis(axis, last);
    if !is_reusable(&x) && len <= GROUP_BYTES / dtype.element_size() {
        return sorted_copy(&x, order)?.move_axis(last, axis).contiguous();
    }
    let mut x = if is_reusable(&x) { x } else { copy(&x)? };
    let units = Units { count: x.len() / len, len, work: COST.of(x.len()) };
    x.buffer.overwrite(x.layout.offset..x.layout.offset + units.count * len, |output| {
        units.fill(output, &|lanes, output| sort_lanes(lanes.len() * len, len, order, output))
    })?;
    x.move_axis(last, axis).contiguous()
}

/// Sorts a few lanes at a time, as soon as they are copied.
fn sorted_copy(x: &Array<Cpu>, order: SortOrder) -> Result<Array<Cpu>> {
    let (len, reader) = (x.dims()[x.rank() - 1], Reader::new(x, 0..x.rank()));
    let group = GROUP_BYTES / x.dtype.element_size() / len * len;
    Array::build(x.dtype, x.dims(), |output| {
        Units { count: x.len() / len, len, work: COST.of(x.len()) }.fill(output, &|lanes, output| {
            (lanes.start * len..lanes.end * len).step_by(group).try_for_each(|start| {
                let count = group.min(lanes.end * len - start);
                reader.append(start..start + count, output);
                output.revise(count, |copies| sort_lanes(count, len, order, copies))
            })
        })
    })
}

/// Sorts the next `total` of the output's old values, in lanes of `len`.
fn sort_lanes(total: usize, len: usize, order: SortOrder, output: &mut Output<'_>) -> Result<()> {
    let dtype = output.dtype();
    match (dtype, dtype.carrier()) {
        (DType::Bool, _) => {
            output.writer().slots(total).chunks_exact_mut(len).for_each(|lane| sort_bools(lane, order));
            Ok(())
        }
        (DType::F32, _) => sort_floats::<u32, f32>(output.writer().slots(total), len, order),
        (DType::F64, _) => sort_floats::<u64, f64>(output.writer().slots(total), len, order),
        (_, DType::U32) => {
            sort_integers::<u32, f32>(output.writer().slots(total), len, Keys::new(dtype, order))
        }
        (_, DType::U64) => {
            sort_integers::<u64, f64>(output.writer().slots(total), len, Keys::new(dtype, order))
        }
        (_, DType::U16) => sort_narrow::<u16>(output.writer().slots(total), len, Keys::new(dtype, order)),
        _ => sort_narrow::<u8>(output.writer().slots(total), len, Keys::new(dtype, order)),
    }
}

fn sort_bools(lane: &mut [bool], order: SortOrder) {
    let first = order == SortOrder::Descending;
    let (front, back) = lane.split_at_mut(lane.iter().filter(|&&x| x == first).count());
    front.fill(first);
    back.fill(!first);
}

/// The zeros and the NaNs of a lane, each in their order. They differ in bits that sorting loses.
struct Originals<K>([Vec<K>; 2]);

impl<K: Bits> Originals<K> {
    /// Keeps nothing if no bits would be lost.
    fn of(lane: &[K], keys: Keys<K>) -> Result<Option<Self>> {
        let is_lossy = vectorized::<256, _>(
            #[inline(always)]
            || lane.iter().fold(false, |any, &bits| any | keys.is_lossy(bits)),
        );
        if !is_lossy {
            return Ok(None);
        }
        let [zeros, nans] = Self::classes(keys).map(|key| {
            let members = || lane.iter().filter(move |&&bits| keys.key(bits) == key);
            scratch::<K>(members().count()).map(|mut list| {
                list.extend(members());
                list
            })
        });
        Ok(Some(Self([zeros?, nans?])))
    }

    fn classes(keys: Keys<K>) -> [K; 2] {
        [K::zero(), K::max_value()].map(|bits| keys.key(bits))
    }

    /// A NaN may have been sorted as infinity.
    fn restore(self, sorted: &mut [K], keys: Keys<K>) {
        let ([zeros, nans], [zero, nan]) = (self.0, Self::classes(keys));
        let first_nan = if nan < zero { 0 } else { sorted.len() - nans.len() };
        sorted[first_nan..][..nans.len()].copy_from_slice(&nans);
        let first_zero = sorted.partition_point(|&bits| keys.key(bits) < zero);
        sorted[first_zero..][..zeros.len()].copy_from_slice(&zeros);
    }
}

#[inline(never)]
fn sort_floats<K: Bits, T: Lane>(lanes: &mut [T], len: usize, order: SortOrder) -> Result<()> {
    let (infinity, keys, mut quicksort) =
        (T::narrow(f64::INFINITY), Keys::<K>::new(T::DTYPE, order), Quicksort::new(len));
    for lane in lanes.chunks_exact_mut(len) {
        let originals = Originals::of(Slice::new(lane).get(), keys)?;
        if originals.is_some() {
            lane.iter_mut().for_each(|x| *x = if *x < infinity { *x } else { infinity });
        }
        quicksort.sort(lane);
        if order == SortOrder::Descending {
            lane.reverse();
        }
        if let Some(originals) = originals {
            Output::overwrite(lane, |bits| originals.restore(bits.writer().slots(len), keys));
        }
    }
    Ok(())
}

#[inline(never)]
fn sort_integers<K: Bits, T: Lane>(lanes: &mut [K], len: usize, keys: Keys<K>) -> Result<()> {
    // An integer's key differs from its bits by a constant.
    let (mut quicksort, difference) = (Quicksort::<T>::new(len), keys.key(K::zero()));
    for lane in lanes.chunks_exact_mut(len) {
        lane.iter_mut().for_each(|bits| *bits = *bits ^ difference);
        sort_wide_keys(lane, &mut quicksort);
        lane.iter_mut().for_each(|key| *key = *key ^ difference);
    }
    Ok(())
}

/// Keys that are close together are counted. Otherwise a key's distance from the least serves as the bits of a positive
/// float, after the keys have been split into parts for which it can.
fn sort_wide_keys<K: Bits, T: Lane>(keys: &mut [K], quicksort: &mut Quicksort<T>) {
    let (least, greatest) = range_of(keys);
    let span = convert::<K, u64>(&greatest.saturating_sub(least));
    if span < keys.len() as u64 / 2 && u32::try_from(keys.len()).is_ok() {
        return sort_by_counting(keys, least, &mut vec![0u32; span as usize + 1]);
    }
    if span > T::narrow(f64::INFINITY).bits() {
        let (middle, mut count) = (least + ((greatest - least) >> 1), 0);
        for k in 0..keys.len() {
            keys.swap(k, count);
            count += usize::from(keys[count] <= middle);
        }
        let (low, high) = keys.split_at_mut(count);
        return [low, high].into_iter().for_each(|part| sort_wide_keys(part, quicksort));
    }
    keys.iter_mut().for_each(|key| *key = *key - least);
    let len = keys.len();
    Output::overwrite(keys, |floats| quicksort.sort(floats.writer().slots(len)));
    keys.iter_mut().for_each(|key| *key = *key + least);
}

/// `counts` has a zero for each key from `least` to the greatest.
#[inline(never)]
fn sort_by_counting<K: Bits, C: Bits>(keys: &mut [K], least: K, counts: &mut [C]) {
    /// Most runs are no longer than this, and are written with no branch. What spills over is written again.
    const RUN: usize = 16;
    for &key in &*keys {
        let count = &mut counts[convert::<K, usize>(&(key - least))];
        *count = *count + C::one();
    }
    let mut start = 0;
    for (distance, count) in counts.iter().map(convert::<C, usize>).enumerate() {
        let key = least + convert(&distance);
        match keys[start..].first_chunk_mut::<RUN>() {
            Some(run) if count <= RUN => run.fill(key),
            _ => keys[start..start + count].fill(key),
        }
        start += count;
    }
}

/// Sorts numbers of one or two bytes.
#[inline(never)]
fn sort_narrow<K: Bits>(lanes: &mut [K], len: usize, keys: Keys<K>) -> Result<()> {
    let (mut floats, mut quicksort) = ([0.0f32; FEW], Quicksort::new(len.min(FEW)));
    let mut high_bytes = scratch(if size_of::<K>() == 1 { 0 } else { len })?;
    for lane in lanes.chunks_exact_mut(len) {
        let originals = Originals::of(lane, keys)?;
        lane.iter_mut().for_each(|bits| *bits = keys.key(*bits));
        if let Some(floats) = floats.get_mut(..len) {
            // The low bits of a float that is not subnormal sort as it does.
            (0..len).for_each(|k| floats[k] = f32::from_bits(1f32.to_bits() | convert::<K, u32>(&lane[k])));
            quicksort.sort(floats);
            (0..len).for_each(|k| lane[k] = convert(&floats[k].to_bits()));
        } else if const { size_of::<K>() == 1 } {
            sort_by_counting(lane, K::zero(), &mut [0u64; 256]);
        } else {
            high_bytes.resize(len, 0);
            sort_by_bytes(lane, &mut high_bytes);
        }
        lane.iter_mut().for_each(|key| *key = keys.bits(*key));
        originals.into_iter().for_each(|originals| originals.restore(lane, keys));
    }
    Ok(())
}

/// A radix sort of two bytes. After the first pass a key's place tells its low byte, so only the other is moved.
fn sort_by_bytes<K: Bits>(keys: &mut [K], high_bytes: &mut [u8]) {
    let bytes = |key: &K| convert::<K, u16>(key).to_le_bytes();
    let mut places = [[0; 256]; 2];
    for [low, high] in keys.iter().map(bytes) {
        places[0][usize::from(low)] += 1;
        places[1][usize::from(high)] += 1;
    }
    for places in &mut places {
        places.iter_mut().fold(0, |total, place| total + std::mem::replace(place, total));
    }
    let mut take = |byte: usize, value: u8| {
        let place = &mut places[byte][usize::from(value)];
        std::mem::replace(place, *place + 1)
    };
    keys.iter().map(bytes).for_each(|[low, high]| high_bytes[take(0, low)] = high);
    let ([ends, places], mut start) = (&mut places, 0);
    for (low, &end) in (0..=u8::MAX).zip(&*ends) {
        for &high in &high_bytes[std::mem::replace(&mut start, end)..end] {
            keys[places[usize::from(high)]] = convert(&u16::from_le_bytes([low, high]));
            places[usize::from(high)] += 1;
        }
    }
}
