//! The loop for one output channel in each group, as in a depthwise layer or an image filter.
//!
//! Each load could serve just one multiplication there. So a tile is a column of registers, in which a row of the input is
//! loaded once for up to three taps that lie above one another.

use std::ops::Range;

use smallvec::SmallVec;

use super::band::Band;
use super::epilogue::Writer;
use super::phase::{Taps, taps};
use crate::cpu::machine::isa::dispatch;
use crate::math::{Isa, Lane, Native, Register, Vector};

/// The rows of a tile. It divides the usual heights of feature maps.
const HEIGHT: usize = 7;

/// Taps on neighbouring rows of a band.
#[derive(Clone, Copy)]
struct Stack {
    /// The distance from a position to the first tap's term.
    offset: usize,
    /// Which of a channel's weights the first tap has.
    term: usize,
    len: usize,
}

/// Writes `channels`, each of which is a group of the band. `weights` has a row for each channel of the result.
pub(super) fn correlate<T: Lane>(
    band: &Band<'_, T>,
    axes @ [_, height, width]: &[Taps; 3],
    (weights, channels): (&[T], Range<usize>),
    writer: &mut Writer<'_, '_, T>,
) {
    // With a stride, taps on neighbouring rows of the band are that many rows apart in the window.
    let rise = if height.dilation == 1 { height.stride } else { height.size }.min(height.size);
    let mut stacks = SmallVec::<[Stack; 32]>::new();
    for (plane, offsets) in band.offsets.chunks(height.size * width.size).enumerate() {
        for top in (0..rise).flat_map(|first| (first..height.size).step_by(3 * rise)) {
            let len = (height.size - top).div_ceil(rise).min(3);
            let taps = top * width.size..(top + 1) * width.size;
            stacks.extend(taps.map(|tap| Stack {
                offset: offsets[tap],
                term: plane * offsets.len() + tap,
                len,
            }));
        }
    }
    let kernel = Kernel { stacks: &stacks, step: rise * width.size, pitch: band.layout.pitches[2] };
    let terms = band.offsets.len();
    let inputs = terms / taps(axes);
    for (index, channel) in channels.enumerate() {
        let (band, weights) = (band.skip(index * inputs), &weights[channel * terms..][..terms]);
        dispatch!(isa => kernel.write(isa, &band, weights, channel, writer));
    }
}

struct Kernel<'a> {
    stacks: &'a [Stack],
    /// Between the weights of a stack.
    step: usize,
    /// Between the rows of the band.
    pitch: usize,
}

impl Kernel<'_> {
    #[inline(always)]
    fn write<T: Lane, I: Isa>(
        &self,
        isa: I,
        band: &Band<'_, T>,
        weights: &[T],
        channel: usize,
        writer: &mut Writer<'_, '_, T>,
    ) {
        let (lanes, zero) = (Native::<T, I>::LEN, Native::<T, I>::filled(isa, T::default()));
        let (place, [images, depth, height, width]) = (&writer.place, band.layout.lens);
        let (bias, floor) = (zero.splat(writer.epilogue.bias(channel)), zero.splat(writer.epilogue.floor()));
        for image in 0..images {
            let results = writer.block.row(place.row_of(image, channel));
            for plane in 0..depth {
                let start = image * band.layout.pitches[0] + plane * band.layout.pitches[1];
                let mut top = 0;
                while top < height {
                    let mut left = 0;
                    while left < width {
                        // The last register overlaps the one before it.
                        left = left.min(width.saturating_sub(lanes));
                        let tile = self.tile(zero, &band.values[start + top * self.pitch + left..], weights);
                        let corner = place.column + plane * place.steps[0] + left;
                        for (row, &sum) in tile.iter().enumerate() {
                            if top + row < height {
                                let (sum, slots) = (
                                    (sum + bias).at_least(floor),
                                    &mut results[corner + (top + row) * place.steps[1]..],
                                );
                                if width >= lanes {
                                    sum.store(&mut slots[..lanes])
                                } else {
                                    sum.overwrite_first(&mut slots[..width])
                                }
                            }
                        }
                        left += lanes;
                    }
                    top += HEIGHT;
                }
            }
        }
    }

    #[inline(always)]
    fn tile<V: Register>(&self, zero: V, values: &[V::Lane], weights: &[V::Lane]) -> [V; HEIGHT] {
        let mut tile = [zero; HEIGHT];
        for &Stack { offset, term, len } in self.stacks {
            let (values, weights) = (&values[offset..], &weights[term..]);
            match len {
                1 => self.add::<1, V>(&mut tile, values, weights),
                2 => self.add::<2, V>(&mut tile, values, weights),
                _ => self.add::<3, V>(&mut tile, values, weights),
            }
        }
        tile
    }

    #[inline(always)]
    fn add<const TAPS: usize, V: Register>(
        &self,
        tile: &mut [V; HEIGHT],
        mut values: &[V::Lane],
        weights: &[V::Lane],
    ) {
        let mut factors = [tile[0]; TAPS];
        for (tap, factor) in factors.iter_mut().enumerate() {
            *factor = factor.splat(weights[tap * self.step]);
        }
        for row in 0..HEIGHT + TAPS - 1 {
            if row > 0 {
                values = &values[self.pitch..];
            }
            let input = V::load(factors[0].isa(), &values[..V::LEN]);
            for tap in 0..TAPS {
                if (tap..tap + HEIGHT).contains(&row) {
                    tile[row - tap] = input.mul_add(factors[tap], tile[row - tap]);
                }
            }
        }
    }
}
