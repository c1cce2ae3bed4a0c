//! A depthwise convolution of an input whose channels are innermost, with a register of channels at a time.

use super::band::indices;
use super::epilogue::Epilogue;
use super::phase::{Filter, Taps, taps, work};
use crate::backend::{Array, Cpu};
use crate::cpu::linalg::gemm::pieces;
use crate::cpu::machine::isa::dispatch;
use crate::cpu::machine::threads::Units;
use crate::error::Result;
use crate::math::{Isa, Lane, Native, Register, Vector};

/// The neighbouring results that share each load of a weight.
const ABREAST: usize = 8;

pub(super) fn takes(x: &Array<Cpu>, filter: &Filter) -> bool {
    let is_short = filter.only_phase().is_some_and(|phase| taps(&phase.axes) <= 512);
    [filter.inputs, filter.outputs] == [1, 1] && filter.groups >= 16 && x.layout.strides[1] == 1 && is_short
}

/// The result has its channels innermost too.
pub(super) fn run<T: Lane>(x: &Array<Cpu>, filter: &Filter, epilogue: Epilogue<'_, T>) -> Result<Array<Cpu>> {
    let (dims @ [images, channels, depth, height, width], phase) =
        (filter.dims(x.dims()[0]), &filter.phases[0]);
    let (axes, taps) = (phase.axes, taps(&phase.axes));
    let by_tap = (0..taps).flat_map(|tap| phase.weights::<T>()[tap..].iter().step_by(taps).copied());
    let weights = Array::from_iter(&[taps, channels], by_tap)?;
    let kernel =
        Kernel { x, axes, weights: weights.as_slice().expect("the weights are new"), channels, epilogue };
    let rows = Units { count: images * depth * height, len: width * channels, work: work::<T>(&dims, taps) };
    let y = Array::build(T::DTYPE, &[images, depth, height, width, channels], |output| {
        rows.fill(output, &|rows, output| {
            let (mut writer, mut terms) = (output.writer::<T>(), Vec::with_capacity(taps));
            for row in rows {
                let [image, d, h] = [row / (depth * height), row / height % depth, row % height];
                let (mut column, inner) = (0, kernel.inner());
                while column < width {
                    // The results between the edges all have the same taps.
                    let end = if inner.contains(&column) { inner.end } else { column + 1 };
                    kernel.terms(image, [d, h, column], &mut terms);
                    for part in pieces(0..end - column, (4096 / channels).max(1).next_multiple_of(ABREAST)) {
                        let results = writer.slots(part.len() * channels);
                        dispatch!(isa => kernel.fill(isa, &terms, part.start, results));
                    }
                    column = end;
                }
            }
            Ok(())
        })
    })?;
    Ok(y.move_axis(4, 1))
}

struct Kernel<'a, T> {
    x: &'a Array<Cpu>,
    axes: [Taps; 3],
    /// A row of channels for each tap.
    weights: &'a [T],
    channels: usize,
    epilogue: Epilogue<'a, T>,
}

impl<T: Lane> Kernel<'_, T> {
    /// The results along the width whose windows meet no padding there.
    fn inner(&self) -> std::ops::Range<usize> {
        let Taps { origin, stride, dilation, size, count, .. } = self.axes[2];
        let before = |bound: isize| ((bound - origin).max(0) as usize).div_ceil(stride).min(count);
        before(0)..before(self.x.dims()[4] as isize - ((size - 1) * dilation) as isize)
    }

    /// Lists where the input and the weight lie, for each tap of a result that is not in the padding.
    fn terms(&self, image: usize, result: [usize; 3], terms: &mut Vec<[usize; 2]>) {
        let (layout, dims) = (&self.x.layout, self.x.dims());
        let start = layout.offset.wrapping_add_signed(image as isize * layout.strides[0]);
        terms.clear();
        terms.extend(indices(self.axes.map(|axis| axis.size)).enumerate().filter_map(|(index, tap)| {
            let input = (0..3).try_fold(start, |at, axis| {
                let Taps { origin, stride, dilation, .. } = self.axes[axis];
                let position = origin + (result[axis] * stride + tap[axis] * dilation) as isize;
                let is_inside = (0..dims[axis + 2] as isize).contains(&position);
                is_inside.then(|| at.wrapping_add_signed(position * layout.strides[axis + 2]))
            })?;
            Some([input, index * self.channels])
        }));
    }

    /// Writes neighbouring results, from the one that is `first` after that of `terms`. The last registers overlap the others.
    #[inline(always)]
    fn fill<I: Isa>(&self, isa: I, terms: &[[usize; 2]], first: usize, results: &mut [T]) {
        let (count, mut done) = (results.len() / self.channels, 0);
        while done < count {
            if count >= ABREAST {
                done = done.min(count - ABREAST);
                self.abreast::<ABREAST, I>(isa, terms, first + done, &mut results[done * self.channels..]);
                done += ABREAST;
            } else {
                self.abreast::<1, I>(isa, terms, first + done, &mut results[done * self.channels..]);
                done += 1;
            }
        }
    }

    #[inline(always)]
    fn abreast<const N: usize, I: Isa>(&self, isa: I, terms: &[[usize; 2]], first: usize, results: &mut [T]) {
        let (lanes, values) = (Native::<T, I>::LEN, self.x.buffer.as_slice::<T>());
        let step = self.x.layout.strides[4].wrapping_mul(self.axes[2].stride as isize) as usize;
        let (floor, mut channel) = (Native::<T, I>::filled(isa, self.epilogue.floor()), 0);
        while channel < self.channels {
            channel = channel.min(self.channels - lanes);
            let mut sums = [floor.constant(0.0); N];
            for &[input, weight] in terms {
                let weight = Native::<T, I>::load(isa, &self.weights[weight + channel..][..lanes]);
                let mut at = input.wrapping_add(first.wrapping_mul(step)) + channel;
                for sum in &mut sums {
                    *sum = Native::<T, I>::load(isa, &values[at..at + lanes]).mul_add(weight, *sum);
                    at = at.wrapping_add(step);
                }
            }
            let bias = match self.epilogue.bias {
                Some(bias) => Native::<T, I>::load(isa, &bias[channel..][..lanes]),
                None => floor.constant(0.0),
            };
            for (index, &sum) in sums.iter().enumerate() {
                (sum + bias).at_least(floor).store(&mut results[index * self.channels + channel..][..lanes]);
            }
            channel += lanes;
        }
    }
}
