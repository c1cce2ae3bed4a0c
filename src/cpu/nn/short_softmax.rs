//! `softmax` and `log_softmax` of rows that are too short to fill a register.

use crate::backend::{Array, Cpu};
use crate::cpu::machine::isa::dispatch;
use crate::cpu::machine::threads::{Cost, Units};
use crate::cpu::traversal::short::{Tile, WIDTH_STEP, map_tiles};
use crate::error::Result;
use crate::math::{self, Isa, Lane, Native, Register, Vector};
use crate::storage::{Output, Scratch, Slice};

/// Which of the two ops a kernel serves.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Plain,
    Log,
}

pub(super) fn softmax<T: Lane>(rows: Slice<'_>, len: usize, form: Form, output: &mut Output<'_>) {
    map_tiles(rows, len, output, &mut |scratch, Tile { len, width, count }| {
        of_tile::<T>(scratch.slots(len * width), Tile { len, width, count }, form);
    });
}

/// As [`softmax`], along an `axis` of a contiguous array that is not its last. Its lines are a tile's as they lie.
pub(super) fn softmax_across<T: Lane>(x: &Array<Cpu>, axis: usize, form: Form) -> Result<Array<Cpu>> {
    let (len, line) = (x.dims()[axis], x.layout.strides[axis].unsigned_abs());
    let elements = x.as_slice::<T>().expect("the array is contiguous");
    let width = (Scratch::BYTES / 2 / size_of::<T>() / len).min(line).next_multiple_of(WIDTH_STEP);
    let units = Units { count: x.len() / (len * line), len: len * line, work: Cost(4).of(x.len()) };
    Array::build(x.dtype, x.dims(), |output| {
        units.fill(output, &|slabs, output| {
            let mut scratch = Scratch::new(x.dtype);
            let tile = scratch.slots::<T>(len * width);
            elements[slabs.start * units.len..slabs.end * units.len].chunks(units.len).try_for_each(|slab| {
                output.split(units.len, line, &mut |outputs| {
                    for first in (0..line).step_by(width) {
                        let count = width.min(line - first);
                        for k in 0..len {
                            tile[k * width..][..count].copy_from_slice(&slab[k * line + first..][..count]);
                        }
                        of_tile(tile, Tile { len, width, count }, form);
                        for (k, output) in outputs.iter_mut().enumerate() {
                            output.writer().extend_from_slice(&tile[k * width..][..count]);
                        }
                    }
                    Ok(())
                })
            })
        })
    })
}

#[inline(never)]
fn of_tile<T: Lane>(tile: &mut [T], Tile { len, width, count }: Tile, form: Form) {
    dispatch!(isa => for first in (0..count).step_by(lanes::<T, _>(isa)) {
        of_columns(isa, &mut tile[first..], [len, width], form);
    });
}

fn lanes<T: Lane, I: Isa>(_: I) -> usize {
    Native::<T, I>::LEN
}

/// Replaces the first register of each of `len` lines, which start `width` apart.
#[inline(always)]
fn of_columns<T: Lane, I: Isa>(isa: I, tile: &mut [T], [len, width]: [usize; 2], form: Form) {
    let (lanes, zero) = (Native::<T, I>::LEN, Native::<T, I>::filled(isa, T::default()));
    // A NaN that the maximum drops still reaches the total.
    let mut top = zero.constant(f64::NEG_INFINITY);
    for line in 0..len {
        top = top.quick_max(Vector::load(isa, &tile[line * width..][..lanes]));
    }
    // The greatest weight is 1, and would round away the digits of the others, so it is counted apart.
    let (mut ones, mut rest) = (zero, zero);
    for line in 0..len {
        let slots = &mut tile[line * width..][..lanes];
        let shifted = Native::<T, I>::load(isa, slots) - top;
        let weight = math::exp(shifted);
        let is_one = zero.constant(1.0).le(weight);
        (ones, rest) = (ones + weight.only(is_one), rest + weight.only(!is_one));
        (if form == Form::Log { shifted } else { weight }).store(slots);
    }
    let common =
        if form == Form::Log { math::ln_1p(rest + (ones - 1.0)) } else { zero.constant(1.0) / (rest + ones) };
    for line in 0..len {
        let slots = &mut tile[line * width..][..lanes];
        let x = Native::<T, I>::load(isa, slots);
        (if form == Form::Log { x - common } else { x * common }).store(slots);
    }
}
