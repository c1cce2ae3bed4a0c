//! Where values would go among sorted ones.

use std::hint::select_unpredictable;

use super::keys::{Bits, Keys};
use crate::backend::{Array, Cpu, SortOrder};
use crate::cpu::machine::threads::Cost;
use crate::cpu::traversal::driver;
use crate::dtype::{DType, with_dtype};
use crate::error::Result;
use crate::storage::Output;

/// So many searches run in step, so that their reads overlap.
const ABREAST: usize = 16;

/// Which end of a run of equal elements a search finds.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum End {
    Left,
    Right,
}

/// Searches a sorted vector for values of its dtype. NaN comes after every other value, and ties with itself.
pub(crate) fn search(among: Array<Cpu>, values: Array<Cpu>, end: End) -> Result<Array<Cpu>> {
    let dtype = if among.dtype == DType::Bool { DType::U8 } else { among.dtype };
    let (among, values) = (among.cast(dtype)?.contiguous()?, values.cast(dtype)?);
    let (cost, sorted) = (Cost(8 * (among.len() | 2).ilog2() as usize), among.buffer.values());
    let sorted = sorted.part(among.layout.offset.min(sorted.len()), among.len());
    driver::map(&[&values], DType::I64, cost, &|values, output| match dtype.carrier() {
        DType::String => output.writer().extend(values[0].get::<String>().iter().map(|value| {
            sorted.get::<String>().partition_point(|x| if end == End::Left { x < value } else { x <= value })
                as i64
        })),
        carrier => with_dtype!(carrier, K in [U8 U16 U32 U64] => {
            search_keys::<K>(sorted.get(), values[0].get(), Keys::new(dtype, SortOrder::Ascending), end, output);
        }),
    })
}

#[inline(never)]
fn search_keys<K: Bits>(sorted: &[K], values: &[K], keys: Keys<K>, end: End, output: &mut Output<'_>) {
    // Finding every key once repays itself if there are more steps than elements.
    if sorted.len() <= values.len() {
        let sorted: Vec<K> = sorted.iter().map(|&bits| keys.key(bits)).collect();
        bisect(&sorted, |key| key, values, keys, end, output);
    } else {
        bisect(sorted, |bits| keys.key(bits), values, keys, end, output);
    }
}

#[inline(never)]
fn bisect<K: Bits>(
    sorted: &[K],
    key: impl Fn(K) -> K,
    values: &[K],
    keys: Keys<K>,
    end: End,
    output: &mut Output<'_>,
) {
    let mut writer = output.writer();
    for values in values.chunks(ABREAST) {
        let mut sought = [K::zero(); ABREAST];
        sought.iter_mut().zip(values).for_each(|(sought, &bits)| *sought = keys.key(bits));
        // To be at most a key is to be below the next, and every key is at most the greatest.
        let step = if end == End::Left { K::zero() } else { K::one() };
        let bounds = sought.map(|key| key.saturating_add(step));
        let (mut starts, mut len) = ([0; ABREAST], sorted.len());
        while len != 0 {
            let half = len.div_ceil(2);
            for (start, &bound) in starts.iter_mut().zip(&bounds) {
                *start = select_unpredictable(key(sorted[*start + half - 1]) < bound, *start + half, *start);
            }
            len -= half;
        }
        let is_last = |key: K| end == End::Right && key == K::max_value();
        let places = starts
            .into_iter()
            .zip(sought)
            .map(|(start, key)| if is_last(key) { sorted.len() } else { start });
        writer.extend(places.take(values.len()).map(|place| place as i64));
    }
}
