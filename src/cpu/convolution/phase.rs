//! A convolution, plain or transposed, as plain convolutions that each give some of its results.
//!
//! The results of a transposed convolution whose positions are equal modulo the stride all meet the same taps. So each such
//! phase is a convolution with a stride of 1 and a smaller window, and nothing is multiplied by an inserted zero.

use std::ops::Range;

use smallvec::SmallVec;

use crate::backend::convolution::Convolution;
use crate::backend::window::WindowAxis;
use crate::backend::{Array, Cpu};
use crate::dtype::DType;
use crate::error::Result;
use crate::math::Lane;
use crate::storage::Span;

/// One axis of a phase. Its result `j` lies at `first + j * step`, and meets tap `t` at the input's position
/// `origin + j * stride + t * dilation`.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Taps {
    pub(super) first: usize,
    pub(super) step: usize,
    /// The number of results.
    pub(super) count: usize,
    pub(super) origin: isize,
    pub(super) stride: usize,
    pub(super) dilation: usize,
    pub(super) size: usize,
}

pub(super) fn gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { gcd(b, a % b) }
}

impl Taps {
    pub(super) fn forward(WindowAxis { output, size, stride, dilation, pad, .. }: WindowAxis) -> Self {
        Self { first: 0, step: 1, count: output, origin: -(pad as isize), stride, dilation, size }
    }

    /// Each phase that has taps and results, with the taps of the whole window that it takes.
    fn transposed(WindowAxis { input, size, stride, dilation, pad, .. }: WindowAxis) -> Vec<(Self, Span)> {
        let common = gcd(stride, dilation);
        let period = stride / common;
        let phase = |tap: usize| {
            let len = (size - tap).div_ceil(period);
            let last = tap + (len - 1) * period;
            let reach = (last * dilation) as isize - pad as isize;
            let first = reach.rem_euclid(stride as isize) as usize;
            let taps = Self {
                first,
                step: stride,
                count: input.saturating_sub(first).div_ceil(stride),
                origin: -reach.div_euclid(stride as isize),
                stride: 1,
                dilation: dilation / common,
                size: len,
            };
            (taps, Span { start: last, len, step: if len > 1 { -(period as isize) } else { 1 } })
        };
        (0..size.min(period)).map(phase).filter(|(taps, _)| taps.count > 0).collect()
    }

    /// The results that lie in `positions`.
    pub(super) fn within(&self, positions: &Range<usize>) -> Range<usize> {
        let before = |position: usize| position.saturating_sub(self.first).div_ceil(self.step);
        before(positions.start)..before(positions.end)
    }
}

pub(super) struct Phase {
    pub(super) axes: [Taps; 3],
    weights: Array<Cpu>,
}

impl Phase {
    /// Row-major: for each channel of the result, each input channel of its group, and each tap.
    pub(super) fn weights<T: Lane>(&self) -> &[T] {
        self.weights.as_slice().expect("the weights are contiguous")
    }
}

/// The number of taps in a window.
pub(super) fn taps(axes: &[Taps; 3]) -> usize {
    axes.iter().map(|axis| axis.size).product()
}

/// All that a convolution does to one image.
pub(super) struct Filter {
    pub(super) phases: SmallVec<[Phase; 1]>,
    pub(super) groups: usize,
    /// The channels that each group reads.
    pub(super) inputs: usize,
    /// The channels that each group writes.
    pub(super) outputs: usize,
    /// The spatial lengths of the result.
    pub(super) lens: [usize; 3],
}

impl Filter {
    pub(super) fn forward(of: &Convolution, w: &Array<Cpu>, dtype: DType) -> Result<Self> {
        let phase = Phase { axes: of.axes.map(Taps::forward), weights: w.clone().cast(dtype)?.contiguous()? };
        Ok(Self {
            phases: SmallVec::from_buf([phase]),
            groups: of.groups,
            inputs: w.dims()[1],
            outputs: w.dims()[0] / of.groups,
            lens: of.axes.map(|axis| axis.output),
        })
    }

    pub(super) fn transposed(of: &Convolution, w: &Array<Cpu>, dtype: DType) -> Result<Self> {
        let (groups, inputs, outputs) = (of.groups, w.dims()[0] / of.groups, w.dims()[1]);
        let sizes = of.axes.map(|axis| axis.size);
        let swapped =
            w.clone().reshape(&[groups, inputs, outputs, sizes[0], sizes[1], sizes[2]])?.move_axis(2, 1);
        let ([depth, height, width], mut phases) = (of.axes.map(Taps::transposed), SmallVec::new());
        let [all_groups, all_outputs, all_inputs] = [groups, outputs, inputs].map(|len| Span::new(0, len));
        for d in &depth {
            for h in &height {
                for w in &width {
                    let part = swapped.clone().slice(&[all_groups, all_outputs, all_inputs, d.1, h.1, w.1]);
                    phases.push(Phase { axes: [d.0, h.0, w.0], weights: part.cast(dtype)?.contiguous()? });
                }
            }
        }
        Ok(Self { phases, groups, inputs, outputs, lens: of.axes.map(|axis| axis.input) })
    }

    /// The shape of the result for a batch of `images`.
    pub(super) fn dims(&self, images: usize) -> [usize; 5] {
        [images, self.groups * self.outputs, self.lens[0], self.lens[1], self.lens[2]]
    }

    /// Whether some results are in no phase.
    pub(super) fn has_gaps(&self) -> bool {
        let results = |phase: &Phase| phase.axes.iter().map(|axis| axis.count).product::<usize>();
        self.phases.iter().map(results).sum::<usize>() < self.lens.iter().product()
    }

    /// The phase that gives every result, if there is one.
    pub(super) fn only_phase(&self) -> Option<&Phase> {
        self.phases.first().filter(|phase| phase.axes.iter().all(|axis| axis.step == 1))
    }
}

/// The work in a convolution, counted in `f32` additions, from the shape of its result and the terms of each sum.
pub(super) fn work<T>(dims: &[usize], terms: usize) -> usize {
    dims.iter().fold((terms * size_of::<T>() / 32).max(1), |work, &len| work.saturating_mul(len))
}
