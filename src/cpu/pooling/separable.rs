//! Runs a pass along each axis in turn, on blocks that fit the cache: several small planes, or a band of rows of a large one.

use std::ops::Range;

use smallvec::SmallVec;

use super::fold::Fold;
use super::pass::Pass;
use super::planes::{Planes, copy, read, scratch};
use super::slide::Slide;
use crate::backend::window::{WindowAxes, WindowAxis};
use crate::backend::{Array, Cpu};
use crate::cpu::machine::threads::{Cost, Units};
use crate::cpu::traversal::convert;
use crate::cpu::traversal::reader::Reader;
use crate::dtype::Element;
use crate::error::Result;
use crate::storage::{Output, Slice};

const BLOCK_BYTES: usize = 16 << 10;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    /// From the input to the windows.
    Forward,
    Backward,
}

/// Changes the values of some consecutive windows, given the number of the first value.
pub(super) type Scale<'a, T> = &'a (dyn Fn(usize, &mut [T]) + Sync);

pub(super) struct Separable {
    direction: Direction,
    planes: Planes,
    /// The lengths of a plane before and after.
    sources: [usize; 3],
    targets: [usize; 3],
    /// The axis that is cut into bands. Those before it have length 1.
    banded: usize,
    /// Each pass, with its axis.
    passes: SmallVec<[(usize, Pass); 3]>,
}

/// The memory that a thread keeps from one block to the next.
#[derive(Default)]
struct Buffers<T> {
    source: Vec<T>,
    results: [Vec<T>; 2],
    spare: [Vec<T>; 3],
}

/// Joins the last axes, as far as the window covers each exactly, as in global pooling.
fn merged(mut axes: WindowAxes) -> WindowAxes {
    let whole = |len| WindowAxis { input: len, size: len, ..WindowAxis::UNIT };
    for _ in 0..2 {
        let [depth, height, width] = axes;
        if [height, width] == [whole(height.input), whole(width.input)] {
            axes = [WindowAxis::UNIT, depth, whole(height.input * width.input)];
        }
    }
    axes
}

impl Separable {
    pub fn new(direction: Direction, planes: Planes, axes: &WindowAxes) -> Self {
        let axes = merged(*axes);
        let (inputs, outputs) = (axes.map(|axis| axis.input), axes.map(|axis| axis.output));
        // The last axis is the slowest to reduce, so it is taken where there are the fewest rows.
        let (sources, targets, mut order) = match direction {
            Direction::Forward => (inputs, outputs, [0, 1, 2]),
            Direction::Backward => (outputs, inputs, [2, 1, 0]),
        };
        // With the axes that shrink first, no block is larger than both its source and its result.
        order.sort_by_key(|&axis| targets[axis] > sources[axis]);
        let (mut lengths, mut passes) = (sources, SmallVec::<[_; 3]>::new());
        for axis in order {
            let WindowAxis { input, output, size, stride, pad, .. } = axes[axis];
            let (slide, inner) =
                (Slide::of(axes[axis]), planes.inner * lengths[axis + 1..].iter().product::<usize>());
            lengths[axis] = targets[axis];
            if (input, size, stride, pad) != (output, 1, 1, 0) {
                let pass = if direction == Direction::Forward { Pass::forward } else { Pass::transposed };
                passes.push((axis, pass(slide, inner)));
            }
        }
        // A pass takes whole rows of the axes after its own, so none of those can be cut.
        let has_pass = |axis| passes.iter().any(|&(own, _)| own == axis);
        let banded =
            (0..2).find(|&axis| (sources[axis], targets[axis]) != (1, 1) || has_pass(axis)).unwrap_or(2);
        Self { direction, planes, sources, targets, banded, passes }
    }

    /// The elements of one row along the banded axis.
    fn row_len(&self, lengths: &[usize; 3]) -> usize {
        self.planes.inner * lengths[self.banded + 1..].iter().product::<usize>()
    }

    fn banded_pass(&self) -> Option<&Pass> {
        self.passes.iter().find(|(axis, _)| *axis == self.banded).map(|(_, pass)| pass)
    }

    /// Computes in `T`. `scale` is applied to the values of the windows, which come last going forward and first going back.
    pub fn run<T: Element + Copy, F: Fold<T>, const LANES: usize>(
        &self,
        x: &Array<Cpu>,
        scale: Option<Scale<'_, T>>,
        output: &mut Output<'_>,
    ) -> Result<()> {
        let (reader, rows) = (self.planes.reader(x), self.targets[self.banded]);
        let larger = x.len().max(output.remaining());
        let fitting = BLOCK_BYTES / size_of::<T>() / (larger / (self.planes.count * rows)).max(1);
        let band = fitting.max(self.banded_pass().map_or(1, Pass::least_band));
        let work = Cost::MEDIUM.of_bytes(larger, T::DTYPE);
        Units { count: self.planes.count * rows, len: self.row_len(&self.targets), work }.fill(
            output,
            &|units, output| {
                let (mut at, buffers) = (units.start, &mut Buffers::default());
                while at < units.end {
                    let (plane, row, left) = (at / rows, at % rows, units.end - at);
                    let count = if row == 0 { (fitting.min(left) / rows).max(1) } else { 1 };
                    let rows = row..rows.min(row + band.min(left));
                    at += count * rows.len();
                    self.block::<T, F, LANES>(&reader, plane..plane + count, rows, scale, buffers, output);
                }
                Ok(())
            },
        )
    }

    /// Appends some rows of one plane, or all the rows of several.
    fn block<T: Element + Copy, F: Fold<T>, const LANES: usize>(
        &self,
        reader: &Reader<'_>,
        planes: Range<usize>,
        rows: Range<usize>,
        scale: Option<Scale<'_, T>>,
        Buffers { source, results: [done, next], spare }: &mut Buffers<T>,
        output: &mut Output<'_>,
    ) {
        let band = self.banded_pass().filter(|_| planes.len() == 1).map(|pass| pass.band(rows.clone()));
        let taken = match &band {
            Some((_, taken)) => taken.clone(),
            None if planes.len() == 1 => rows.clone(),
            None => 0..self.sources[self.banded],
        };
        let first_of =
            |lengths: &[usize; 3], row| (planes.start * lengths[self.banded] + row) * self.row_len(lengths);
        let len_of =
            |lengths: &[usize; 3]| planes.len() * lengths.iter().product::<usize>() * self.planes.inner;
        let (mut lengths, mut targets) = (self.sources, self.targets);
        (lengths[self.banded], targets[self.banded]) = (taken.len(), rows.len());

        let (first, len) = (first_of(&self.sources, taken.start), len_of(&lengths));
        let source = match scale.filter(|_| self.direction == Direction::Backward) {
            Some(scale) => {
                let values = copy(reader, first, len, source);
                scale(first, values);
                values
            }
            None => read(reader, first, len, source),
        };
        if self.passes.is_empty() {
            source.clone_into(done);
        }
        for (step, (axis, pass)) in self.passes.iter().enumerate() {
            let pass = band.as_ref().filter(|_| *axis == self.banded).map_or(pass, |(band, _)| band);
            lengths[*axis] = targets[*axis];
            let (lines, len) = (planes.len() * lengths[..*axis].iter().product::<usize>(), len_of(&lengths));
            if len > 0 {
                pass.run::<T, F, LANES>(
                    lines,
                    if step == 0 { source } else { done },
                    scratch(next, len + LANES),
                    spare,
                );
            }
            std::mem::swap(done, next);
        }
        let results = &mut done[..len_of(&targets)];
        if let Some(scale) = scale.filter(|_| self.direction == Direction::Forward) {
            scale(first_of(&self.targets, rows.start), results);
        }
        convert::append(Slice::new(results), output);
    }
}
