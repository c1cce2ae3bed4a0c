//! The choice of loop for a plain or transposed convolution.
//!
//! It follows from the shapes alone, so that the order of each sum is the same on any number of threads.

use super::band::{self, Layout, Rows};
use super::phase::{Filter, taps};
use super::{direct, region};
use crate::math::Lane;

/// A band and its sums share this much of the second-level cache.
const BYTES: usize = 256 << 10;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Method {
    /// For one output channel in each group: registers above one another share their loads.
    Columns,
    /// Several output channels share each load from a band.
    Direct(Rows),
    /// The matrix product, which packs the band's patches.
    Packed,
    Winograd,
}

impl Method {
    pub(super) fn rows(self) -> Rows {
        if let Self::Direct(rows) = self { rows } else { Rows::Padded }
    }
}

/// The fastest of the methods that take any window, and about the most results in its regions. The operands and the result have
/// `elements` in all.
pub(super) fn choose<T: Lane>(filter: &Filter, images: usize, elements: usize) -> (Method, usize) {
    let (&Filter { inputs, outputs, .. }, Some(phase)) = (filter, filter.phases.first()) else {
        return (Method::Packed, 4096);
    };
    let axes @ [depth, height, width] = &phase.axes;
    let whole = [images, depth.count, height.count, width.count];
    let within_budget =
        |positions, rows| band::within_budget(axes, whole, (inputs, rows), positions, elements);
    if outputs == 1 && width.step == 1 && height.count >= 4 && width.count >= 4 {
        // A region has at least a few tiles of rows, however wide they are.
        let positions = (BYTES / size_of::<T>() / inputs).clamp(256, 4096);
        return (
            Method::Columns,
            within_budget(positions.max(14 * width.count.min(4096 / inputs)), Rows::Padded),
        );
    }
    let lanes = direct::tile_len::<T>(1) / 8;
    let estimate = |(method, most): (Method, usize)| {
        let across = if method.rows() == Rows::Dense { width.size } else { width.stride.min(width.size) };
        let planes = across * depth.stride.min(depth.size) * height.stride.min(height.size);
        let positions = (BYTES / size_of::<T>() / (inputs * planes + outputs)).clamp(256, 8192).min(most);
        let positions = within_budget(positions, method.rows());
        let layout = Layout::new(axes, region::cut(whole, positions, 1), method.rows());
        let (results, terms, [rows, len]) = (layout.results(), inputs * taps(axes), layout.rows());
        let in_rows = results / layout.lens[3] * layout.lens[3].next_multiple_of(lanes);
        // In multiply-adds of one lane. Moving a register takes about as long as four of those.
        let (sums, packing, is_in_place) = match method {
            Method::Packed => (results.next_multiple_of(lanes), terms * in_rows, true),
            _ => {
                // Many terms come from the second-level cache, in no order that it foresees.
                let span = layout.span().next_multiple_of(direct::tile_len::<T>(outputs));
                (span + if terms > 512 { span / 16 } else { 0 }, 0, layout.span() == results)
            }
        };
        let writing =
            if is_in_place && layout.lens[0] == 1 && width.step == 1 { 0 } else { 2 * outputs * in_rows };
        let moves = inputs * rows * len.next_multiple_of(lanes) + packing + writing;
        let cost = sums as f64 * (terms * outputs) as f64 + 4.0 * moves as f64;
        (cost / results as f64, method, positions)
    };
    // A region of one image can be written in place, and one of several fills the registers better.
    let methods = [Method::Direct(Rows::Padded), Method::Direct(Rows::Dense), Method::Packed].into_iter();
    let limits = [usize::MAX, whole[1..].iter().product::<usize>().max(256)];
    let estimates = methods.flat_map(|method| limits.map(|most| (method, most))).map(estimate);
    let (_, method, positions) = estimates.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are methods");
    // A region of a transposed convolution has that many results of each phase.
    (method, axes.iter().map(|axis| axis.step).fold(positions, usize::saturating_mul).min(1 << 16))
}
