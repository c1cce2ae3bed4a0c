//! The passes of cross-entropy over rows that are short, or whose classes lie far apart, as in segmentation.
//!
//! A tile has a line for each class and a column for each row, so that each lane of a register takes one row.

use std::ops::Range;

use super::{COST, Measures, Rows, Slopes};
use crate::backend::{Array, Cpu};
use crate::cpu::machine::isa::dispatch;
use crate::cpu::machine::threads::Units;
use crate::cpu::nn::rows::times;
use crate::cpu::traversal::reader::Reader;
use crate::cpu::traversal::short::{LONGEST, WIDTH_STEP};
use crate::cpu::traversal::strided;
use crate::error::Result;
use crate::math::{Isa, Lane, Native, Register, Vector, exp_of_nonpositive};
use crate::storage::nest::Axis;
use crate::storage::{Output, Slice};

/// The most classes of a tile, which then still fits the second-level cache.
const MOST_CLASSES: usize = 512;

pub(super) fn suit(x: &Array<Cpu>) -> bool {
    x.dims()[x.rank() - 1] <= LONGEST || place_of_classes(x).is_some()
}

/// The earlier axis to which the classes must move for `x` to be contiguous, if they then have long planes.
fn place_of_classes(x: &Array<Cpu>) -> Option<usize> {
    let last = x.rank() - 1;
    let has_planes =
        (2..=MOST_CLASSES).contains(&x.dims()[last]) && x.layout.strides[last] >= WIDTH_STEP as isize;
    (0..last).find(|&axis| has_planes && x.clone().move_axis(last, axis).layout.is_contiguous())
}

struct Tile<'a, T> {
    rows: &'a Rows<'a, T>,
    /// Reads the first logit of every row, then the second, and so on.
    reader: Reader<'a>,
    values: Vec<T>,
    /// The distance between lines. It is an odd number of cache lines of `f32`, so that they share few sets of the cache.
    width: usize,
}

impl<'a, T: Lane> Tile<'a, T> {
    /// A tile for no more than `count` rows in all.
    fn new(rows: &'a Rows<'a, T>, count: usize) -> Self {
        let last = rows.x.rank() - 1;
        let width = ((4096 / rows.classes).max(256).min(count).div_ceil(WIDTH_STEP) | 1) * WIDTH_STEP;
        let reader = Reader::new(rows.x, [last].into_iter().chain(0..last));
        Self { rows, reader, values: vec![T::default(); rows.classes * width], width }
    }

    /// Reads each part of a range of the rows in turn, and shows it to `visit`.
    fn for_each(&mut self, range: Range<usize>, visit: &mut dyn FnMut(&mut Self, Range<usize>)) {
        for first in range.clone().step_by(self.width) {
            let count = self.width.min(range.end - first);
            for (class, line) in self.values.chunks_exact_mut(self.width).enumerate() {
                let start = class * self.rows.labels.len() + first;
                Output::overwrite(&mut line[..count], |line| self.reader.append(start..start + count, line));
            }
            visit(self, first..first + count);
        }
    }

    /// Replaces the logits of the rows that it holds by their gradients.
    fn differentiate(&mut self, range: Range<usize>, slopes: &Slopes<'_, T>) {
        let [top, scale, at_label, g] =
            [slopes.top, slopes.scale, slopes.at_label, slopes.g].map(|all| &all[range.clone()]);
        let (values, width) = (&mut self.values[..], self.width);
        dispatch!(isa => scale_weights(isa, values, width, [top, scale]));
        for (column, (&label, &slope)) in self.rows.labels[range].iter().zip(at_label).enumerate() {
            values[label as usize * width + column] = slope;
        }
        for (line, &soft) in values.chunks_exact_mut(width).zip(self.rows.soft.unwrap_or_default()) {
            line.iter_mut().zip(g).for_each(|(slot, &g)| *slot -= g * soft);
        }
    }
}

pub(super) fn measure<T: Lane>(
    rows: &Rows<'_, T>,
    range: Range<usize>,
    found: Measures<'_, T>,
) -> Result<()> {
    Tile::new(rows, range.len()).for_each(range.clone(), &mut |Tile { values, width, .. }, part| {
        let own = part.start - range.start..part.end - range.start;
        let (top, rest) = (&mut found.top[own.clone()], &mut found.rest[own.clone()]);
        let soft = rows.soft.map(|soft| (soft, &mut found.soft_gap[own.clone()]));
        dispatch!(isa => measure_columns(isa, values, *width, [top, rest], soft));
        for (column, (gap, &label)) in found.label_gap[own].iter_mut().zip(&rows.labels[part]).enumerate() {
            *gap = top[column] - values[label as usize * *width + column];
        }
    });
    Ok(())
}

#[inline(always)]
fn measure_columns<T: Lane, I: Isa>(
    isa: I,
    values: &[T],
    width: usize,
    [tops, rests]: [&mut [T]; 2],
    mut soft: Option<(&[T], &mut [T])>,
) {
    let (lanes, zero) = (Native::<T, I>::LEN, Native::<T, I>::filled(isa, T::default()));
    let classes = values.len() / width;
    for first in (0..tops.len()).step_by(lanes) {
        // A NaN that the maximum drops still reaches the sum.
        let mut top = zero.constant(f64::NEG_INFINITY);
        for class in 0..classes {
            top = top.quick_max(Vector::load(isa, &values[class * width + first..][..lanes]));
        }
        let (mut ones, mut small, mut soft_gap) = (zero, zero, zero);
        for class in 0..classes {
            let shifted = Native::<T, I>::load(isa, &values[class * width + first..][..lanes]) - top;
            let weight = exp_of_nonpositive(shifted);
            let is_one = zero.constant(1.0).le(weight);
            (ones, small) = (ones + weight.only(is_one), small + weight.only(!is_one));
            if let Some((soft, _)) = soft {
                soft_gap = soft_gap - times(shifted, zero.splat(soft[class]));
            }
        }
        store(top, &mut tops[first..]);
        store(small + (ones - 1.0), &mut rests[first..]);
        if let Some((_, gaps)) = &mut soft {
            store(soft_gap, &mut gaps[first..]);
        }
    }
}

/// Writes as many lanes as fit.
#[inline(always)]
fn store<V: Register>(register: V, slots: &mut [V::Lane]) {
    if slots.len() >= V::LEN { register.store(&mut slots[..V::LEN]) } else { register.overwrite_first(slots) }
}

/// Replaces each logit by its weight times its row's scale.
#[inline(always)]
fn scale_weights<T: Lane, I: Isa>(isa: I, values: &mut [T], width: usize, [tops, scales]: [&[T]; 2]) {
    let (lanes, classes) = (Native::<T, I>::LEN, values.len() / width);
    for first in (0..tops.len()).step_by(lanes) {
        let end = tops.len().min(first + lanes);
        let top = Native::<T, I>::load_first(isa, &tops[first..end]);
        let scale = Native::<T, I>::load_first(isa, &scales[first..end]);
        for class in 0..classes {
            let slots = &mut values[class * width + first..][..lanes];
            times(exp_of_nonpositive(Native::<T, I>::load(isa, slots) - top), scale).store(slots);
        }
    }
}

/// The gradient has planes where `x` has, so that undoing the permutation of `x` copies nothing.
pub(super) fn gradient<T: Lane>(rows: &Rows<'_, T>, slopes: &Slopes<'_, T>) -> Result<Array<Cpu>> {
    let (x, classes, last) = (rows.x, rows.classes, rows.x.rank() - 1);
    let place = place_of_classes(x).unwrap_or(last);
    let dims = x.clone().move_axis(last, place).layout.dims;
    let plane: usize = dims[place + 1..].iter().product();
    let units = Units { count: rows.labels.len() / plane, len: classes * plane, work: COST.of(x.len()) };
    let task = |mut range: Range<usize>, output: &mut Output<'_>| {
        if place == last {
            Tile::new(rows, range.len()).for_each(range, &mut |tile, part| {
                let axes = [Axis::along(part.len(), 1), Axis::along(classes, tile.width as isize)];
                tile.differentiate(part, slopes);
                strided::append(Slice::new(&tile.values), &axes, 0, output);
            });
            return Ok(());
        }
        let mut tile = Tile::new(rows, plane);
        range.try_for_each(|sample| {
            output.split(units.len, plane, &mut |planes| {
                tile.for_each(sample * plane..(sample + 1) * plane, &mut |tile, part| {
                    tile.differentiate(part.clone(), slopes);
                    for (plane, line) in planes.iter_mut().zip(tile.values.chunks_exact(tile.width)) {
                        plane.writer().extend_from_slice(&line[..part.len()]);
                    }
                });
                Ok(())
            })
        })
    };
    Ok(Array::build(T::DTYPE, &dims, |output| units.fill(output, &task))?.move_axis(place, last))
}
