//! Walking the elements behind a few adjacent results, as often as a statistic asks.
//!
//! The order of each result's additions depends only on the operand's layout, never on the threads.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::sums::{Frame, Sums, Terms, Totals};
use crate::cpu::machine::threads::{Units, threads_for, try_for_each};
use crate::cpu::reduce::horizontal::LEAF;
use crate::cpu::reduce::kernels::Rows;
use crate::cpu::reduce::layout::{followed_by, gap, runs_adjoin};
use crate::cpu::traversal::reader::Reader;
use crate::dtype::DType;
use crate::error::Result;
use crate::storage::nest::{Axes, Axis, Nest, Positions, for_each_box, volume};
use crate::storage::{Output, Slice};

/// A number for each result of a group.
pub(super) type PerResult = SmallVec<[f64; 8]>;

/// The most results in a group whose elements are read in place, and in one whose elements are copied first.
const WIDE: usize = 1024;
const COPIED: usize = 256;

/// The most elements that are copied at a time.
const BLOCK: usize = 8192;

/// A result with fewer elements than this cannot fill the vector loop alone.
const SHORT: usize = 32;

/// A row of fewer results than this is laid end to end with its neighbours.
const NARROW: usize = 64;

/// The most rows in a leaf of the tree of sums, and the most branches at any other node.
const LEAF_ROWS: usize = 256;
const FAN_IN: usize = 32;

/// The direction of the vector loop.
#[derive(Clone, Copy, PartialEq)]
enum Direction {
    /// Along the elements of one result.
    Along,
    /// Along a run of each result's elements, for all the results in turn, and then along their next runs.
    AlongRuns,
    /// Across the results, with this many rows of them treated as one.
    Across { abreast: usize },
}

pub(super) struct Group<'a> {
    /// The position of the first result among all.
    pub(super) start: usize,
    /// The first element of each result.
    pub(super) firsts: Reader<'a>,
    /// The dtype in which the kernels take the elements.
    pub(super) operand: DType,
    reduced: &'a [Axis],
    direction: Direction,
}

/// Has `statistic` append the results of each group in turn.
pub(super) fn for_each(
    kept: &Reader<'_>,
    reduced: &[Axis],
    operand: DType,
    statistic: &(dyn Fn(&Group<'_>, &mut Output<'_>) -> Result<()> + Sync),
    output: &mut Output<'_>,
) -> Result<()> {
    let (count, height) = (kept.nest.len(), volume(reduced));
    let row = kept.nest.axes.last().copied().unwrap_or(Axis::UNIT);
    let results_are_denser = reduced.last().is_none_or(|inner| gap(row.strides[0]) < gap(inner.strides[0]));
    let abreast = (COPIED / row.len / 16).max(1) * 16;
    let direction = match count > 1 && (results_are_denser || height < SHORT) {
        false if runs_adjoin(reduced, row) => Direction::AlongRuns,
        false => Direction::Along,
        true if row.len < NARROW && height >= 4 * abreast => Direction::Across { abreast },
        true => Direction::Across { abreast: 1 },
    };
    let is_abreast = matches!(direction, Direction::Across { abreast: 2.. });
    let is_across = matches!(direction, Direction::Across { .. });
    let within_rows = is_abreast || is_across && row.len * height >= BLOCK / 2;
    let is_in_place = row.strides[0] == 1 && kept.values.dtype() == operand;
    let width = if is_in_place && height >= SHORT || height * WIDE <= BLOCK / 2 { WIDE } else { COPIED };
    // Threads share a few tall columns by the leaves of their tree, so that each reads long runs.
    let is_tall = is_across && height >= 4 * LEAF_ROWS && count < 8 * width;
    let len = if is_abreast { row.len } else { 1 };
    let units = Units { count: count / len, len, work: if is_tall { 0 } else { count * height } };
    units.fill(output, &|units, output| {
        let (mut start, last, mut outcome) = (units.start * len, units.end * len, Ok(()));
        while start < last && outcome.is_ok() {
            let limit = if within_rows { (start + 1).next_multiple_of(row.len) } else { last };
            for_each_box(
                &kept.nest.axes,
                kept.nest.origin,
                start..limit.min(last).min(start + width),
                &mut |axes, origin| {
                    let nest = Nest { axes: Axes::new(), origin };
                    let firsts = followed_by(Reader { values: kept.values, nest }, axes);
                    let group = Group { start, firsts, operand, reduced, direction };
                    start += group.len();
                    if outcome.is_ok() {
                        outcome = statistic(&group, output);
                    }
                },
            );
        }
        outcome
    })
}

impl Group<'_> {
    /// The number of results.
    pub(super) fn len(&self) -> usize {
        self.firsts.nest.len()
    }

    /// The number of elements behind each result.
    pub(super) fn height(&self) -> usize {
        volume(self.reduced)
    }

    /// Whether each result has too few elements to fill the vector loop alone.
    pub(super) fn is_short(&self) -> bool {
        self.height() < SHORT
    }

    /// The elements as rows, with a column for each result.
    fn rows(&self) -> Reader<'_> {
        let nest = Nest { axes: Axes::from_slice(self.reduced), origin: self.firsts.nest.origin };
        followed_by(Reader { values: self.firsts.values, nest }, &self.firsts.nest.axes)
    }

    /// Shows `visit` all of [`Self::rows`].
    pub(super) fn read_whole(&self, visit: &mut dyn FnMut(Slice<'_>) -> Result<()>) -> Result<()> {
        self.rows().read(0..self.height() * self.len(), self.operand, visit)
    }

    /// The totals of the two terms.
    pub(super) fn totals(&self, terms: Terms, frame: Frame<'_>) -> Result<[PerResult; 2]> {
        let sums = Sums::new(terms, self.operand);
        let mut totals = no_totals(self.len());
        match self.direction {
            Direction::Along => self.along(&sums, frame, borrowed(&mut totals))?,
            Direction::AlongRuns => self.along_runs(&sums, frame, borrowed(&mut totals))?,
            Direction::Across { abreast: 1 } => self.across(&sums, frame, borrowed(&mut totals))?,
            Direction::Across { abreast } => {
                let (centres, mut long) = (frame.centres.repeat(abreast), no_totals(abreast * self.len()));
                self.across(&sums, Frame { centres: &centres, ..frame }, borrowed(&mut long))?;
                for (totals, long) in totals.iter_mut().zip(&long) {
                    long.chunks(self.len()).for_each(|piece| add_to(totals, piece));
                }
            }
        }
        Ok(totals)
    }

    fn along(&self, sums: &Sums, frame: Frame<'_>, [first, second]: Totals<'_>) -> Result<()> {
        let (reader, len) = (followed_by(self.firsts.clone(), self.reduced), self.height());
        let frame_of = |rows: Range<usize>| Frame { centres: &frame.centres[rows], ..frame };
        if len <= LEAF && reader.long_run(self.operand).is_none_or(|run| run >= len) {
            return reader.for_each_rows(0..self.len(), len, self.operand, &mut |rows, elements| {
                (sums.rows)(elements, frame_of(rows.clone()), [&mut first[rows.clone()], &mut second[rows]]);
                Ok(())
            });
        }
        (0..self.len()).try_for_each(|row| {
            let leaf = |range, [first, second]: Totals<'_>| {
                reader.read_runs(range, self.operand, &mut |elements| {
                    (sums.rows)(elements, frame_of(row..row + 1), [first, second]);
                    Ok(())
                })
            };
            tree(row * len..(row + 1) * len, LEAF, &leaf, [&mut first[row..=row], &mut second[row..=row]])
        })
    }

    fn along_runs(&self, sums: &Sums, frame: Frame<'_>, totals: Totals<'_>) -> Result<()> {
        let (&run, outer) = self.reduced.split_last().expect("there are runs");
        let leaf = |range: Range<usize>, [first, second]: Totals<'_>| {
            let mut reader = followed_by(self.firsts.clone(), &[run]);
            Positions::new(outer, self.firsts.nest.origin, range.start / run.len..range.end / run.len)
                .try_for_each(|origin| {
                    reader.nest.origin = origin;
                    reader.for_each_rows(0..self.len(), run.len, self.operand, &mut |rows, elements| {
                        let frame = Frame { centres: &frame.centres[rows.clone()], ..frame };
                        (sums.rows)(elements, frame, [&mut first[rows.clone()], &mut second[rows]]);
                        Ok(())
                    })
                })
        };
        tree(0..self.height(), FAN_IN * run.len, &leaf, totals)
    }

    /// Reads the elements as rows with a column for each centre. The last row may be short.
    fn across(&self, sums: &Sums, frame: Frame<'_>, totals: Totals<'_>) -> Result<()> {
        let (Reader { values, nest }, width) = (&self.firsts, frame.centres.len());
        let reader = self.rows();
        let stride = match (self.reduced, &nest.axes[..]) {
            ([only], [row]) if row.strides[0] == 1 && row.len == width && values.dtype() == self.operand => {
                usize::try_from(only.strides[0]).ok()
            }
            _ => None,
        };
        let leaf = |range: Range<usize>, [first, second]: Totals<'_>| {
            if let Some(stride) = stride {
                let (start, count) = (nest.origin[0] + range.start / width * stride, range.len() / width);
                let values = values.part(start, (count - 1) * stride + width);
                (sums.columns)(Rows { values, count, stride, width }, frame, [first, second]);
                return Ok(());
            }
            let step = BLOCK / width * width;
            range.clone().step_by(step).try_for_each(|start| {
                reader.read(start..range.end.min(start + step), self.operand, &mut |block| {
                    (sums.columns)(Rows::packed(block, width), frame, [first, second]);
                    if let rest @ 1.. = block.len() % width {
                        (sums.columns)(
                            Rows::packed(block.part(block.len() - rest, rest), rest),
                            frame,
                            [first, second],
                        );
                    }
                    Ok(())
                })
            })
        };
        tree(0..reader.nest.len(), LEAF_ROWS * width, &leaf, totals)
    }
}

/// Adding `-0.0` changes nothing, not even a zero's sign.
pub(super) fn zeros(len: usize) -> PerResult {
    smallvec![-0.0; len]
}

fn no_totals(len: usize) -> [PerResult; 2] {
    [zeros(len), zeros(len)]
}

fn borrowed([first, second]: &mut [PerResult; 2]) -> Totals<'_> {
    [first, second]
}

fn add_to(totals: &mut [f64], more: &[f64]) {
    totals.iter_mut().zip(more).for_each(|(total, more)| *total += more);
}

/// Adds the terms of a range of the elements to the totals.
type Leaf<'a> = dyn Fn(Range<usize>, Totals<'_>) -> Result<()> + Sync + 'a;

/// Cuts a range into leaves, and adds up their totals in a tree, whose chains stay short.
fn tree(range: Range<usize>, leaf_len: usize, leaf: &Leaf<'_>, mut totals: Totals<'_>) -> Result<()> {
    if range.len() <= leaf_len {
        return leaf(range, totals);
    }
    let mut step = leaf_len;
    while range.len().div_ceil(step) > FAN_IN {
        step *= FAN_IN;
    }
    let mut branches = vec![no_totals(totals[0].len()); range.len().div_ceil(step)];
    try_for_each(range.clone().step_by(step).zip(&mut branches), threads_for(range.len() / 2), &|(
        start,
        branch,
    )| {
        tree(start..range.end.min(start + step), leaf_len, leaf, borrowed(branch))
    })?;
    for branch in &branches {
        totals.iter_mut().zip(branch).for_each(|(totals, branch)| add_to(totals, branch));
    }
    Ok(())
}
