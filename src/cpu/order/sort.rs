//! Putting each lane in order, in the result's own memory.

use super::keys::{Bits, Keys};
use crate::backend::{Array, Cpu, SortOrder};
use crate::cpu::machine::threads::Cost;
use crate::cpu::traversal::reader::Lanes;
use crate::dtype::{DType, convert, with_dtype};
use crate::error::Result;
use crate::storage::Output;

/// Sorts any ordered dtype but `String`.
pub(crate) fn sort(x: &Array<Cpu>, axis: usize, order: SortOrder) -> Result<Array<Cpu>> {
    let (dtype, len) = (x.dtype, x.dims()[axis]);
    match dtype {
        DType::Bool => {
            let lanes = Lanes { operand: dtype, result: dtype, result_len: len, cost: Cost::LIGHT };
            let first = order == SortOrder::Descending;
            lanes.map(x, axis, &|lanes, output| {
                for lane in lanes.get::<bool>().chunks_exact(len) {
                    let count = lane.iter().filter(|&&x| x == first).count();
                    output.writer().extend((0..len).map(|position| (position < count) == first));
                }
                Ok(())
            })
        }
        _ => Lanes { operand: dtype, result: dtype, result_len: len, cost: Cost(32) }.map(
            x,
            axis,
            &|lanes, output| {
                with_dtype!(dtype.carrier(), K in [U8 U16 U32 U64] => {
                    let keys = Keys::<K>::new(dtype, order);
                    lanes.get().chunks_exact(len).for_each(|lane| sort_lane(lane, keys, output));
                });
                Ok(())
            },
        ),
    }
}

fn sort_lane<K: Bits>(lane: &[K], keys: Keys<K>, output: &mut Output<'_>) {
    let mut writer = output.writer();
    writer.extend(lane.iter().map(|&bits| keys.key(bits)));
    let sorted = writer.written();
    sort_keys(sorted);
    // Zeros and NaNs differ in bits that their keys lack, so those are copied from the lane, in its order.
    let is_lossy = |bits: K| keys.is_nan(bits) | keys.is_negative_zero(bits);
    let has_lossy = lane.iter().fold(false, |any, &bits| any | is_lossy(bits));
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
