//! Ordering lanes that are too short to fill a register, many at a time.
//!
//! An element's rank is the number of others that come before it. Counting them takes no branch, keeps equal elements
//! in their order, and runs across the lanes in registers.

use super::keys::{Bits, Keys};
use crate::cpu::machine::isa::vectorized;
use crate::cpu::traversal::reader::Reader;
use crate::cpu::traversal::strided;
use crate::dtype::convert;
use crate::storage::nest::{Axes, Axis, Nest};
use crate::storage::{Output, Slice};

/// The most elements of a short lane.
pub(super) const LONGEST: usize = 24;

/// The lanes that are ranked together, and the most elements that are held at a time.
const ABREAST: usize = 32;
const TILE: usize = 2048;

/// Is shown some lanes, and for each in turn the positions that put it in order.
pub(super) type Visit<'a, K> = dyn FnMut(&[K], &[u8]) + 'a;

#[inline(never)]
pub(super) fn for_each_tile<K: Bits>(lanes: &[K], len: usize, keys: Keys<K>, visit: &mut Visit<'_, K>) {
    let most = (TILE / len / ABREAST * ABREAST).min((lanes.len() / len).next_multiple_of(ABREAST));
    let (mut all, mut orders) = (vec![K::zero(); 2 * most * len], vec![0u8; most * len]);
    let (tile, ranks) = all.split_at_mut(most * len);
    for lanes in lanes.chunks(most * len) {
        let count = lanes.len() / len;
        let axes = [
            Axis { len, strides: [1, most as isize, 0] },
            Axis { len: count, strides: [len as isize, 1, 0] },
        ];
        strided::copy(Slice::new(lanes), tile, &axes, [0; 3]);
        vectorized::<256, _>(
            #[inline(always)]
            || {
                tile.iter_mut().for_each(|bits| *bits = keys.key(*bits));
                (0..count.div_ceil(ABREAST)).for_each(
                    #[inline(always)]
                    |group| rank(&tile[group * ABREAST..], &mut ranks[group * ABREAST..], len, most),
                );
            },
        );
        for position in 0..len {
            for (lane, rank) in ranks[position * most..][..count].iter().enumerate() {
                orders[lane * len + convert::<K, usize>(rank)] = position as u8;
            }
        }
        visit(lanes, &orders[..lanes.len()]);
    }
}

/// Ranks the first columns of `len` lines, which start `width` apart.
#[inline(always)]
fn rank<K: Bits>(keys: &[K], ranks: &mut [K], len: usize, width: usize) {
    let line = |index: usize| keys[index * width..].first_chunk::<ABREAST>().expect("a line is whole");
    for own in 0..len {
        let (mine, mut counts) = (line(own), [convert::<usize, K>(&own); ABREAST]);
        for others in (0..own).map(line) {
            (0..ABREAST).for_each(
                #[inline(always)]
                |k| counts[k] = counts[k] - convert(&(mine[k] < others[k])),
            );
        }
        for others in (own + 1..len).map(line) {
            (0..ABREAST).for_each(
                #[inline(always)]
                |k| counts[k] = counts[k] + convert(&(others[k] < mine[k])),
            );
        }
        ranks[own * width..][..ABREAST].copy_from_slice(&counts);
    }
}

pub(super) fn sort<K: Bits>(lanes: &[K], len: usize, keys: Keys<K>, output: &mut Output<'_>) {
    for_each_tile(lanes, len, keys, &mut |lanes, orders| {
        let (mut start, mut next) = (0, 0);
        output.writer().map(orders, |&position| {
            let element = lanes[start + usize::from(position)];
            next += 1;
            start = if next == start + len { next } else { start };
            element
        });
    });
}

/// Appends the first `keep` positions of each lane.
pub(super) fn argsort<K: Bits>(lanes: &[K], len: usize, keep: usize, keys: Keys<K>, output: &mut Output<'_>) {
    for_each_tile(lanes, len, keys, &mut |_, orders| append_first(orders, len, keep, output));
}

fn append_first(orders: &[u8], len: usize, keep: usize, output: &mut Output<'_>) {
    let nest =
        Nest { axes: Axes::from_slice(&[Axis::along(orders.len() / len, len as isize)]), origin: [0; 3] };
    let mut reader = Reader { values: Slice::new(orders), nest };
    reader.nest.push(Axis::along(keep, 1));
    reader.append(0..orders.len() / len * keep, output);
}
