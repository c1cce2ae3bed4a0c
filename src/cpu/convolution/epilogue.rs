//! The way from finished sums to their place in the result, on which they get their bias and activation.

use std::ops::Range;

use crate::backend::convolution::Finish;
use crate::cpu::linalg::block::BlockMut;
use crate::cpu::machine::isa::{dispatch, vectorized};
use crate::math::{Isa, Lane, Mask, Native, Register, Vector};
use crate::storage::nest::{Axis, Nest};

#[derive(Clone, Copy)]
pub(super) struct Epilogue<'a, T> {
    pub(super) bias: Option<&'a [T]>,
    pub(super) finish: Finish,
}

impl<T: Lane> Epilogue<'_, T> {
    pub(super) const IDLE: Self = Self { bias: None, finish: Finish::Identity };

    #[inline(always)]
    pub(super) fn bias(&self, channel: usize) -> T {
        self.bias.map_or(T::default(), |bias| bias[channel])
    }

    /// The least result.
    #[inline(always)]
    pub(super) fn floor(&self) -> T {
        T::narrow(if self.finish == Finish::Relu { 0.0 } else { f64::NEG_INFINITY })
    }

    pub(super) fn is_idle(&self) -> bool {
        self.bias.is_none() && self.finish == Finish::Identity
    }

    /// The epilogue of the channels from `first`.
    pub(super) fn skip(self, first: usize) -> Self {
        Self { bias: self.bias.map(|bias| &bias[first..]), ..self }
    }

    /// Finishes, in place, sums that have a row for each channel.
    pub(super) fn apply(self, sums: &mut BlockMut<'_, T>) {
        vectorized::<256, _>(
            #[inline(always)]
            || {
                for row in 0..sums.dims()[0] {
                    let (bias, floor) = (self.bias(row), self.floor());
                    sums.row(row).iter_mut().for_each(|sum| *sum = at_least(*sum + bias, floor));
                }
            },
        );
    }

    /// Finishes, in place, sums that have a column for each channel.
    pub(super) fn apply_across(self, sums: &mut BlockMut<'_, T>) {
        let (Some(biases), floor) = (self.bias, self.floor()) else { return self.apply(sums) };
        vectorized::<256, _>(
            #[inline(always)]
            || {
                for row in 0..sums.dims()[0] {
                    sums.row(row)
                        .iter_mut()
                        .zip(biases)
                        .for_each(|(sum, &bias)| *sum = at_least(*sum + bias, floor));
                }
            },
        );
    }

    /// The result in `channel` for a sum of zero.
    pub(super) fn of_zero(&self, channel: usize) -> T {
        at_least(self.bias(channel), self.floor())
    }
}

/// Keeps NaN.
#[inline(always)]
fn at_least<T: Lane>(sum: T, floor: T) -> T {
    if sum < floor { floor } else { sum }
}

/// The sums of some channels over a region.
pub(super) struct Sums<'a, T> {
    pub(super) values: &'a [T],
    pub(super) channels: Range<usize>,
    pub(super) channel_stride: usize,
    /// Along the region's images, depth, height and width. The last is 1.
    pub(super) pitches: [usize; 4],
}

/// Where a region lies in a block of the result, which has a row for each channel of each image.
pub(super) struct Place {
    pub(super) lens: [usize; 4],
    /// The row of the first image's channel 0, which may lie before the block.
    pub(super) row: isize,
    pub(super) rows_per_image: usize,
    pub(super) column: usize,
    /// The columns between results along the depth, the height and the width.
    pub(super) steps: [usize; 3],
}

/// Writes sums to a block.
pub(super) struct Writer<'a, 'b, T> {
    pub(super) block: &'a mut BlockMut<'b, T>,
    pub(super) epilogue: Epilogue<'a, T>,
    pub(super) place: Place,
    /// Whether no sum so far was infinite or NaN. It is kept only if the results along the width are neighbours.
    pub(super) all_finite: &'a mut bool,
}

impl Place {
    #[inline(always)]
    pub(super) fn row_of(&self, image: usize, channel: usize) -> usize {
        (image * self.rows_per_image + channel).wrapping_add_signed(self.row)
    }
}

impl<T: Lane> Writer<'_, '_, T> {
    pub(super) fn write(&mut self, sums: &Sums<'_, T>) {
        let mut nest = Nest::<2> { axes: Default::default(), origin: [0, self.place.column] };
        for axis in 1..4 {
            let strides = [sums.pitches[axis] as isize, self.place.steps[axis - 1] as isize];
            nest.push(Axis { len: self.place.lens[axis], strides });
        }
        // A region one result wide has runs of one, which the vector loop takes.
        let run = if self.place.lens[3] > 1 { nest.axes.pop().unwrap_or(Axis::UNIT) } else { Axis::UNIT };
        let rows = nest.axes.pop().unwrap_or(Axis::UNIT);
        let planes = nest.axes.pop().unwrap_or(Axis::UNIT);
        dispatch!(isa => self.write_with(isa, sums, [planes, rows, run]));
    }

    #[inline(always)]
    fn write_with<I: Isa>(&mut self, isa: I, sums: &Sums<'_, T>, [planes, rows, run]: [Axis<2>; 3]) {
        let (floor, lanes) = (self.epilogue.floor(), Native::<T, I>::LEN);
        let (zero, floors) = (Native::<T, I>::filled(isa, T::default()), Native::<T, I>::filled(isa, floor));
        // An infinity times zero is NaN.
        let mut finite = zero.ordered(zero);
        for image in 0..self.place.lens[0] {
            for (index, channel) in sums.channels.clone().enumerate() {
                let values = &sums.values[index * sums.channel_stride + image * sums.pitches[0]..];
                let row = self.place.row_of(image, channel);
                let (results, bias) = (self.block.row(row), self.epilogue.bias(channel));
                let biases = zero.splat(bias);
                for plane in 0..planes.len {
                    for row in 0..rows.len {
                        let [from, to] = rows.advance(planes.advance([0, self.place.column], plane), row);
                        if run.strides != [1, 1] {
                            let step = run.strides[1] as usize;
                            for (k, &sum) in values[from..][..run.len].iter().enumerate() {
                                results[to + k * step] = at_least(sum + bias, floor);
                            }
                            continue;
                        }
                        let (values, results) = (&values[from..][..run.len], &mut results[to..][..run.len]);
                        if run.len < lanes {
                            let sum = Native::<T, I>::load_first(isa, values);
                            finite = finite & (sum * zero).ordered(zero);
                            (sum + biases).at_least(floors).overwrite_first(results);
                            continue;
                        }
                        // The last register overlaps the one before it.
                        let mut at = 0;
                        while at < run.len {
                            at = at.min(run.len - lanes);
                            let sum = Native::<T, I>::load(isa, &values[at..at + lanes]);
                            finite = finite & (sum * zero).ordered(zero);
                            (sum + biases).at_least(floors).store(&mut results[at..at + lanes]);
                            at += lanes;
                        }
                    }
                }
            }
        }
        *self.all_finite &= finite.all();
    }
}
