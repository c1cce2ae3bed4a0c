//! The passes of cross-entropy over rows that are short, or whose classes lie far apart, as in segmentation.
//!
//! A *line* holds the logits of one class for a block of rows, so that each lane of a register takes one row.

use std::ops::Range;

use super::{COST, Measures, Rows, Slopes};
use crate::backend::{Array, Cpu};
use crate::cpu::machine::isa::dispatch;
use crate::cpu::machine::prefetch::prefetch_next_page;
use crate::cpu::machine::threads::Units;
use crate::cpu::nn::rows::{append, load, times};
use crate::cpu::traversal::reader::Reader;
use crate::cpu::traversal::short::{LONGEST, WIDTH_STEP};
use crate::cpu::traversal::strided;
use crate::error::Result;
use crate::math::{Isa, Lane, Native, Register, Vector, exp_of_nonpositive};
use crate::storage::nest::Axis;
use crate::storage::{Output, Slice};

/// The most classes whose weights are added one after another.
const MOST_CLASSES: usize = 512;

/// The most rows of a block. What is kept for each of them then fits the first-level cache.
const BLOCK: usize = 1024;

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

/// One class of a block of rows.
struct Line<'a, T> {
    class: usize,
    logits: &'a [T],
    /// As floats, so that they compare in the same registers.
    labels: &'a [T],
}

impl<T: Lane> Rows<'_, T> {
    fn for_each_line(&self, block: Range<usize>, visit: &mut dyn FnMut(Line<'_, T>)) -> Result<()> {
        let last = self.x.rank() - 1;
        let reader = Reader::new(self.x, [last].into_iter().chain(0..last));
        let labels: Vec<_> =
            self.labels[block.clone()].iter().map(|&label| T::narrow((label as i32).into())).collect();
        (0..self.classes).try_for_each(|class| {
            let start = class * self.labels.len() + block.start;
            reader.read(start..start + block.len(), T::DTYPE, &mut |logits| {
                visit(Line { class, logits: logits.get(), labels: &labels });
                Ok(())
            })
        })
    }
}

fn blocks(range: Range<usize>, len: usize) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(len).map(move |first| first..range.end.min(first + len))
}

#[inline(always)]
fn is_label<V: Vector>(labels: V, class: usize) -> V::Mask {
    (labels - class as f64).abs().below(0.5)
}

/// Takes one pass, in which the measures are always relative to the greatest logit so far.
pub(super) fn measure<T: Lane>(
    rows: &Rows<'_, T>,
    range: Range<usize>,
    found: Measures<'_, T>,
) -> Result<()> {
    // A finite start keeps the gap of a logit of `-inf` from being NaN.
    let least = T::narrow(if T::DOUBLE { f64::MIN } else { f32::MIN.into() });
    blocks(0..range.len(), BLOCK).try_for_each(|own| {
        let [top, rest, at_label, soft_gap] =
            [&mut *found.top, found.rest, found.label_gap, found.soft_gap].map(|all| &mut all[own.clone()]);
        top.fill(least);
        rest.fill(T::narrow(-1.0));
        let mut soft_so_far = T::default();
        rows.for_each_line(range.start + own.start..range.start + own.end, &mut |line| {
            let soft = rows.soft.map(|soft| [soft_so_far, soft[line.class]]);
            dispatch!(isa => include(isa, &line, soft, [top, rest, at_label, soft_gap]));
            soft_so_far += soft.map_or(T::default(), |[_, own]| own);
        })?;
        for ((&top, rest), at_label) in top.iter().zip(rest).zip(at_label) {
            let is_defined = top.widen() < f64::INFINITY && rest.widen() >= 0.0;
            (*rest, *at_label) = (if is_defined { *rest } else { T::narrow(f64::NAN) }, top - *at_label);
        }
        Ok(())
    })
}

/// Brings the measures up to date with a line, and notes the logits at labels. `soft` is the total of the earlier classes'
/// weights, and this one's.
#[inline(always)]
fn include<T: Lane, I: Isa>(
    isa: I,
    line: &Line<'_, T>,
    soft: Option<[T; 2]>,
    [tops, rests, at_labels, soft_gaps]: [&mut [T]; 4],
) {
    let lanes = Native::<T, I>::LEN;
    for first in (0..line.logits.len()).step_by(lanes) {
        prefetch_next_page(line.logits.as_ptr().wrapping_add(first), lanes);
        let len = lanes.min(line.logits.len() - first);
        let [x, label, top, rest, at_label] =
            load(isa, [line.logits, line.labels, tops, rests, at_labels], first, len);
        let (is_higher, gap) = (top.lt(x), (x - top).abs());
        let weight = exp_of_nonpositive(-gap);
        store(x.when(is_higher, top), &mut tops[first..]);
        store(((rest + 1.0) * weight).when(is_higher, rest + weight), &mut rests[first..]);
        store(x.when(is_label(label, line.class), at_label), &mut at_labels[first..]);
        if let Some([earlier, own]) = soft {
            let [soft_gap] = load(isa, [soft_gaps], first, len);
            store(
                soft_gap + times(gap, x.splat(earlier).when(is_higher, x.splat(own))),
                &mut soft_gaps[first..],
            );
        }
    }
}

/// Writes as many lanes as fit.
#[inline(always)]
fn store<V: Register>(register: V, slots: &mut [V::Lane]) {
    if slots.len() >= V::LEN { register.store(&mut slots[..V::LEN]) } else { register.overwrite_first(slots) }
}

/// Appends the gradient by a line of the rows in `block`.
fn differentiate<T: Lane>(
    line: &Line<'_, T>,
    block: Range<usize>,
    (rows, slopes): (&Rows<'_, T>, &Slopes<'_, T>),
    output: &mut Output<'_>,
) {
    let [top, scale, at_label, g] =
        [slopes.top, slopes.scale, slopes.at_label, slopes.g].map(|all| &all[block.clone()]);
    let (class, soft) = (line.class, rows.soft.map_or(T::default(), |soft| soft[line.class]));
    let operands = [line.logits, line.labels, top, scale, at_label, g];
    dispatch!(isa => append(isa, operands, &mut output.writer(), #[inline(always)] |[x, label, top, scale, at_label, g]| {
        at_label.when(is_label(label, class), times(exp_of_nonpositive(x - top), scale)) - times(g, x.splat(soft))
    }));
}

/// The gradient has planes where `x` has, so that undoing the permutation of `x` copies nothing.
pub(super) fn gradient<T: Lane>(rows: &Rows<'_, T>, slopes: &Slopes<'_, T>) -> Result<Array<Cpu>> {
    let (x, classes, last) = (rows.x, rows.classes, rows.x.rank() - 1);
    let place = place_of_classes(x).unwrap_or(last);
    let dims = x.clone().move_axis(last, place).layout.dims;
    let plane: usize = dims[place + 1..].iter().product();
    let units = Units { count: rows.labels.len() / plane, len: classes * plane, work: COST.of(x.len()) };
    let in_planes = |mut samples: Range<usize>, output: &mut Output<'_>| {
        samples.try_for_each(|sample| {
            output.split(units.len, plane, &mut |planes| {
                blocks(sample * plane..(sample + 1) * plane, 4 * BLOCK).try_for_each(|block| {
                    rows.for_each_line(block.clone(), &mut |line| {
                        differentiate(&line, block.clone(), (rows, slopes), &mut planes[line.class]);
                    })
                })
            })
        })
    };
    let in_rows = |range: Range<usize>, output: &mut Output<'_>| {
        // Lines that are not a power of two apart share few sets of the cache.
        let width = range.len().min(BLOCK / 2 + WIDTH_STEP);
        let mut tile = vec![T::default(); classes * width];
        blocks(range, width).try_for_each(|block| {
            rows.for_each_line(block.clone(), &mut |line| {
                Output::overwrite(&mut tile[line.class * width..][..block.len()], |output| {
                    differentiate(&line, block.clone(), (rows, slopes), output);
                });
            })?;
            let axes = [Axis::along(block.len(), 1), Axis::along(classes, width as isize)];
            strided::append(Slice::new(&tile), &axes, 0, output);
            Ok(())
        })
    };
    let fill =
        |output: &mut Output<'_>| units.fill(output, if place == last { &in_rows } else { &in_planes });
    Ok(Array::build(T::DTYPE, &dims, fill)?.move_axis(place, last))
}
