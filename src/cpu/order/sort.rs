//! The positions that put each lane in order.
//!
//! A number and its position are packed into one unsigned integer that sorts as the pair should. No two are
//! equal, so an unstable sort gives the stable order, and two sorts serve every numeric dtype.

use crate::backend::{Array, Cpu, SortOrder};
use crate::cpu::machine::threads::Cost;
use crate::cpu::traversal::reader::Lanes;
use crate::dtype::{DType, Element};
use crate::error::{Result, error};
use crate::storage::{Output, Slice};

pub(crate) fn argsort(x: &Array<Cpu>, axis: usize, order: SortOrder, keep: usize) -> Result<Array<Cpu>> {
    use DType::{BF16, Bool, F16, F32, F64, I8, I16, I32, I64, U8, U16, U64};

    let len = x.dims()[axis];
    let operand = match x.dtype {
        F16 | BF16 | F32 if u32::try_from(len).is_ok() => F32,
        Bool | I8 | I16 | I32 | U8 | U16 if u32::try_from(len).is_ok() => I32,
        F16 | BF16 | F32 | F64 => F64,
        U64 | DType::String => x.dtype,
        _ => I64,
    };
    let sorter = Sorter { len, keep: keep.min(len), descending: order == SortOrder::Descending };
    let cost = if sorter.keep > len / 16 { Cost(64) } else { Cost(8) };
    Lanes { operand, result: I64, result_len: sorter.keep, cost }.map(x, axis, &|lanes, output| match operand
    {
        F32 => sorter
            .narrow(lanes, output, |x: f32| float_key((x + 0.0).to_bits().into(), 32, x.is_nan()) as u32),
        I32 => sorter.narrow(lanes, output, |x: i32| (x ^ i32::MIN).cast_unsigned()),
        F64 => sorter.wide(lanes, output, |x: f64| float_key((x + 0.0).to_bits(), 64, x.is_nan())),
        I64 => sorter.wide(lanes, output, |x: i64| (x ^ i64::MIN).cast_unsigned()),
        U64 => sorter.wide(lanes, output, |x: u64| x),
        _ => sorter.strings(lanes.get(), output),
    })
}

/// An integer whose low `width` bits order as the float does. Adding zero has already made `-0.0` positive.
#[inline]
fn float_key(bits: u64, width: u32, is_nan: bool) -> u64 {
    let sign = 1 << (width - 1);
    if is_nan { u64::MAX } else { bits ^ if bits & sign == 0 { sign } else { u64::MAX } }
}

struct Sorter {
    len: usize,
    keep: usize,
    descending: bool,
}

impl Sorter {
    fn narrow<T: Element + Copy>(
        &self,
        lanes: Slice<'_>,
        output: &mut Output<'_>,
        key: impl Fn(T) -> u32,
    ) -> Result<()> {
        let flip = if self.descending { u32::MAX } else { 0 };
        let pack = |position, &x: &T| u64::from(key(x) ^ flip) << 32 | position as u64;
        self.sort(lanes.get(), output, pack, |packed| (packed as u32).into())
    }

    fn wide<T: Element + Copy>(
        &self,
        lanes: Slice<'_>,
        output: &mut Output<'_>,
        key: impl Fn(T) -> u64,
    ) -> Result<()> {
        let flip = if self.descending { u64::MAX } else { 0 };
        let pack = |position, &x: &T| u128::from(key(x) ^ flip) << 64 | position as u128;
        self.sort(lanes.get(), output, pack, |packed| packed as i64)
    }

    /// Descending order is ascending order with the roles of the two sides exchanged.
    fn strings(&self, lanes: &[String], output: &mut Output<'_>) -> Result<()> {
        let sides = |x| if self.descending { (None, Some(std::cmp::Reverse(x))) } else { (Some(x), None) };
        self.sort(lanes, output, |position, x| (sides(x), position), |(_, position)| position as i64)
    }

    /// Keeps a short list of candidates, so that most of a long lane is dismissed with one comparison.
    fn sort<'a, T, K: Ord + Copy>(
        &self,
        lanes: &'a [T],
        output: &mut Output<'_>,
        pack: impl Fn(usize, &'a T) -> K,
        position: impl Fn(K) -> i64,
    ) -> Result<()> {
        let Self { len, keep, .. } = *self;
        let room = keep.saturating_mul(2).max(keep + 32).min(len);
        let mut candidates: Vec<K> = Vec::new();
        (candidates.try_reserve_exact(room))
            .map_err(|_| error!(Memory, "not enough memory to sort {len} elements"))?;
        // Leaves the best `keep`, and returns the worst of those.
        let shorten = |candidates: &mut Vec<K>| {
            let bound = *candidates.select_nth_unstable(keep - 1).1;
            candidates.truncate(keep);
            bound
        };
        for lane in lanes.chunks_exact(len) {
            let mut keys = lane.iter().enumerate().map(|(position, x)| pack(position, x));
            candidates.clear();
            candidates.extend(keys.by_ref().take(room));
            while candidates.len() > keep {
                let bound = shorten(&mut candidates);
                candidates.extend(keys.by_ref().filter(|key| *key < bound).take(room - keep));
            }
            candidates.sort_unstable();
            output.writer().extend(candidates.iter().map(|&key| position(key)));
        }
        Ok(())
    }
}
