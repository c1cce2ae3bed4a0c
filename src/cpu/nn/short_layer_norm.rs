//! `layer_norm` of rows that are too short to fill a register.

use crate::cpu::machine::isa::dispatch_256;
use crate::cpu::traversal::short::{Tile, map_tiles};
use crate::math::{Isa, Lane, Native, Pair, Register, Vector};
use crate::storage::{Output, Slice};

/// Gives NaN for each row whose squares overflow or underflow.
pub(super) fn layer_norm<T: Lane>(
    rows: Slice<'_>,
    [gain, bias]: [&[T]; 2],
    eps: f64,
    output: &mut Output<'_>,
) {
    map_tiles(rows, gain.len(), output, &mut |scratch, tile @ Tile { len, width, .. }| {
        let elements = scratch.slots::<T>(len * width);
        dispatch_256!(isa => of_columns(isa, elements, tile, [gain, bias], eps));
    });
}

#[inline(always)]
fn of_columns<T: Lane, I: Isa>(
    isa: I,
    elements: &mut [T],
    Tile { len, width, count }: Tile,
    [gain, bias]: [&[T]; 2],
    eps: f64,
) {
    let zero = Native::<T, I>::filled(isa, T::default());
    let (zero, lanes) = (Pair(zero, zero), Pair::<Native<T, I>>::LEN);
    for first in (0..count.div_ceil(lanes)).map(|register| register * lanes) {
        let elements = &mut elements[first..];
        // Measuring from the first element keeps the digits of a row that is far from zero.
        let (origin, mut mean, mut squares) =
            (Pair::<Native<T, I>>::load(isa, &elements[..lanes]), zero, zero);
        for line in 0..len {
            mean = mean + (Pair::<Native<T, I>>::load(isa, &elements[line * width..][..lanes]) - origin);
        }
        mean = mean / zero.constant(len as f64);
        for line in 0..len {
            let deviation =
                Pair::<Native<T, I>>::load(isa, &elements[line * width..][..lanes]) - origin - mean;
            squares = squares + deviation * deviation;
        }
        let padded = squares / zero.constant(len as f64) + eps;
        let is_ordinary = zero.either(1e-30, 1e-290).le(padded) & padded.below(f64::INFINITY);
        let scale = (zero.constant(1.0) / padded.sqrt()).when(is_ordinary, zero.constant(f64::NAN));
        for line in 0..len {
            let slots = &mut elements[line * width..][..lanes];
            let unit = (Pair::<Native<T, I>>::load(isa, slots) - origin - mean) * scale;
            (unit * zero.splat(gain[line]) + zero.splat(bias[line])).store(slots);
        }
    }
}
