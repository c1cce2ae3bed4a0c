//! `softmax` and `log_softmax` of rows that are too short to fill a register.

use crate::cpu::machine::isa::dispatch;
use crate::cpu::traversal::short::{Tile, map_tiles};
use crate::math::{self, Isa, Lane, Native, Register, Vector};
use crate::storage::{Output, Slice};

/// Which of the two ops a kernel serves.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Plain,
    Log,
}

pub(super) fn softmax<T: Lane>(rows: Slice<'_>, len: usize, form: Form, output: &mut Output<'_>) {
    map_tiles(rows, len, output, &mut |scratch, Tile { len, width, count }| {
        let tile = scratch.slots::<T>(len * width);
        dispatch!(isa => for first in (0..count).step_by(lanes::<T, _>(isa)) {
            of_columns(isa, &mut tile[first..], [len, width], form);
        });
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
