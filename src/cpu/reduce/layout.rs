//! The order in which a reduction walks its operand.

use std::cmp::Reverse;

use super::horizontal::LEAF;
use crate::backend::{Array, Cpu};
use crate::cpu::traversal::reader::Reader;
use crate::error::Result;
use crate::storage::nest::{Axis, Nest};
use crate::storage::{AxisSet, Dims};

/// Takes an operand, its reduced axes, the first element of each result, and the nest of one result's elements.
/// Gives the results with the reduced axes left at length 1.
pub(super) type Reducer<'a> = dyn Fn(&Array<Cpu>, AxisSet, Reader<'_>, &Nest) -> Result<Array<Cpu>> + 'a;

/// Has `reducer` find the results in the order in which their elements lie in memory. `x` is not empty.
pub(super) fn in_memory_order(x: &Array<Cpu>, axes: AxisSet, reducer: &Reducer<'_>) -> Result<Array<Cpu>> {
    let mut order: Dims = (0..x.rank()).collect();
    order.sort_by_key(|&axis| Reverse(gap(x.layout.strides[axis])));
    let kept = order.iter().copied().filter(|&axis| !axes.contains(axis) && x.dims()[axis] > 1);
    if !kept.clone().is_sorted() {
        let axes = (0..x.rank()).filter(|&axis| axes.contains(order[axis])).collect();
        return in_memory_order(&x.clone().permute(&order), axes, reducer)?.unpermute(&order).contiguous();
    }
    let reduced = Nest::new(&[&x.layout], order.iter().copied().filter(|&axis| axes.contains(axis)));
    reducer(x, axes, Reader::new(x, kept), &reduced)
}

/// How far apart an axis's elements are. A broadcast axis is best walked last, so it counts as the widest.
pub(super) fn gap(stride: isize) -> usize {
    stride.unsigned_abs().wrapping_sub(1)
}

/// Whether each result's elements are several runs, and those of a `row` of results lie end to end, as the planes of
/// a batch of images do. Memory is then read in order by taking one run of each result in turn.
pub(super) fn runs_adjoin(reduced: &[Axis], row: Axis) -> bool {
    matches!(reduced, [_, .., run] if run.strides[0] == 1 && (32..=LEAF).contains(&run.len) && row.strides[0] == run.len as isize)
        && row.len >= 8
}

pub(super) fn followed_by<'a>(mut reader: Reader<'a>, axes: &[Axis]) -> Reader<'a> {
    axes.iter().for_each(|&axis| reader.nest.push(axis));
    reader
}
