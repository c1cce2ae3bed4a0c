//! Putting each lane in order, in the result's own memory.

use super::keys::{Bits, Keys};
use super::quicksort::Quicksort;
use crate::backend::{Array, Cpu, SortOrder};
use crate::cpu::machine::isa::vectorized;
use crate::cpu::machine::threads::Cost;
use crate::cpu::traversal::kernel::BLOCK;
use crate::cpu::traversal::reader::Lanes;
use crate::dtype::{DType, convert, with_dtype};
use crate::error::Result;
use crate::math::Lane;
use crate::storage::{Output, Slice};

/// Sorts any ordered dtype but `String`.
pub(crate) fn sort(x: &Array<Cpu>, axis: usize, order: SortOrder) -> Result<Array<Cpu>> {
    let (dtype, len) = (x.dtype, x.dims()[axis]);
    Lanes { operand: dtype, result: dtype, result_len: len, cost: Cost(16) }.map(x, axis, &|lanes, output| {
        match dtype {
            DType::Bool => lanes.get().chunks_exact(len).for_each(|lane| sort_bools(lane, order, output)),
            DType::F32 => sort_floats::<u32, f32>(lanes.get(), len, order, output),
            DType::F64 => sort_floats::<u64, f64>(lanes.get(), len, order, output),
            DType::I32 | DType::U32 => sort_integers::<u32, f32>(lanes, len, order, output),
            DType::I64 | DType::U64 => sort_integers::<u64, f64>(lanes, len, order, output),
            _ => with_dtype!(dtype.carrier(), K in [U8 U16] => {
                let keys = Keys::<K>::new(dtype, order);
                lanes.get().chunks_exact(len).for_each(|lane| sort_by_keys(lane, keys, output));
            }),
        }
        Ok(())
    })
}

fn sort_bools(lane: &[bool], order: SortOrder, output: &mut Output<'_>) {
    let first = order == SortOrder::Descending;
    let count = lane.iter().filter(|&&x| x == first).count();
    output.writer().extend((0..lane.len()).map(|position| (position < count) == first));
}

/// NaN is sorted as infinity. It and the zeros are then copied from the lane, with their bits and in their order.
fn sort_floats<K: Bits, T: Lane>(lanes: &[T], len: usize, order: SortOrder, output: &mut Output<'_>) {
    let (zero, infinity, keys) = (T::default(), T::narrow(f64::INFINITY), Keys::<K>::new(T::DTYPE, order));
    let is_nan = |x: &T| x.partial_cmp(x).is_none();
    let mut quicksort = Quicksort::new(len);
    for lane in lanes.chunks_exact(len) {
        let mut writer = output.writer();
        let is_lossy = vectorized::<true, _>(
            #[inline(always)]
            || {
                let mut is_lossy = false;
                for block in lane.chunks(BLOCK) {
                    writer.extend(block.iter().map(|&x| if x < infinity { x } else { infinity }));
                    is_lossy |=
                        Slice::new(block).get().iter().fold(false, |any, &bits| any | keys.is_lossy(bits));
                }
                is_lossy
            },
        );
        let sorted = writer.written();
        quicksort.sort(sorted);
        if is_lossy {
            let zeros = sorted.partition_point(|&x| x < zero)..sorted.partition_point(|&x| x <= zero);
            let nans = lane.len() - lane.iter().filter(|x| is_nan(x)).count()..lane.len();
            for (run, belongs) in [(zeros, &(|x: &T| *x == zero) as &dyn Fn(&T) -> bool), (nans, &is_nan)] {
                let run = &mut sorted[run];
                run.iter_mut().zip(lane.iter().filter(|x| belongs(x))).for_each(|(slot, &x)| *slot = x);
                if order == SortOrder::Descending {
                    run.reverse();
                }
            }
        }
        if order == SortOrder::Descending {
            sorted.reverse();
        }
    }
}

/// A key's distance from the least serves as the bits of a positive float, unless the keys are too far apart.
fn sort_integers<K: Bits, T: Lane>(lanes: Slice<'_>, len: usize, order: SortOrder, output: &mut Output<'_>) {
    let (keys, mut quicksort) = (Keys::<K>::new(lanes.dtype(), order), Quicksort::new(len));
    for lane in lanes.get::<K>().chunks_exact(len) {
        let (least, greatest) = vectorized::<true, _>(
            #[inline(always)]
            || {
                let all = lane.iter().map(|&bits| keys.key(bits));
                all.fold((K::max_value(), K::zero()), |(least, greatest), key| {
                    (least.min(key), greatest.max(key))
                })
            },
        );
        if convert::<K, u64>(&(greatest - least)) > T::narrow(f64::INFINITY).bits() {
            sort_by_keys(lane, keys, output);
            continue;
        }
        let mut writer = output.writer();
        writer.extend(lane.iter().map(|&bits| T::with_bits(convert(&(keys.key(bits) - least)))));
        quicksort.sort(writer.written());
        for slot in writer.written() {
            *slot = T::with_bits(convert(&keys.bits(convert::<u64, K>(&slot.bits()) + least)));
        }
    }
}

fn sort_by_keys<K: Bits>(lane: &[K], keys: Keys<K>, output: &mut Output<'_>) {
    let mut writer = output.writer();
    writer.extend(lane.iter().map(|&bits| keys.key(bits)));
    let sorted = writer.written();
    sort_keys(sorted);
    // Zeros and NaNs differ in bits that their keys lack, so those are copied from the lane, in its order.
    let has_lossy = lane.iter().fold(false, |any, &bits| any | keys.is_lossy(bits));
    let starts = has_lossy.then(|| {
        [K::zero(), K::max_value()]
            .map(|bits| keys.key(bits))
            .map(|key| (key, sorted.partition_point(|&other| other < key)))
    });
    sorted.iter_mut().for_each(|slot| *slot = keys.bits(*slot));
    for (key, start) in starts.into_iter().flatten() {
        let originals = lane.iter().filter(|&&bits| keys.key(bits) == key);
        sorted[start..].iter_mut().zip(originals).for_each(|(slot, &bits)| *slot = bits);
    }
}

/// Keys that are many for their width are counted, and not compared.
fn sort_keys<K: Bits>(keys: &mut [K]) {
    if size_of::<K>() > 2 || keys.len() < 2 << (8 * size_of::<K>().min(2)) {
        return keys.sort_unstable();
    }
    let mut counts = vec![0usize; 1 << (8 * size_of::<K>().min(2))];
    keys.iter().for_each(|&key| counts[convert::<K, u32>(&key) as usize] += 1);
    let mut start = 0;
    for (key, count) in (0u32..).zip(counts) {
        keys[start..start + count].fill(convert(&key));
        start += count;
    }
}
