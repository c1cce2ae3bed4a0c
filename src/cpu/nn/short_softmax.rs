//! `softmax` and `log_softmax` of rows that are too short to fill a register. They are transposed, a tile at a time,
//! so that each lane of a register takes a row.

use crate::cpu::machine::isa::dispatch;
use crate::cpu::traversal::strided::{self, Carrier};
use crate::math::{self, Isa, Lane, Native, Register, Vector};
use crate::storage::nest::Axis;
use crate::storage::{Output, Scratch, Slice};

/// Which of the two ops a kernel serves.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Plain,
    Log,
}

/// The longest row.
pub(super) const LONGEST: usize = 32;

/// The rows of a tile.
const TILE: usize = 64;

/// The elements are moved as their carrier `U`.
pub(super) fn softmax<T: Lane, U: Carrier>(rows: Slice<'_>, len: usize, form: Form, output: &mut Output<'_>) {
    let mut scratch = Scratch::new(T::DTYPE);
    for start in (0..rows.len()).step_by(TILE * len) {
        let count = TILE.min((rows.len() - start) / len);
        // Whole registers of any width fit a line.
        let width = count.next_multiple_of(16);
        let (down, across) = (
            Axis { len: count, strides: [len as isize, 1, 0] },
            Axis { len, strides: [1, width as isize, 0] },
        );
        strided::copy::<U>(rows.get(), scratch.slots(len * width), &[across, down], [start, 0, 0]);
        let tile = scratch.slots::<T>(len * width);
        dispatch!(isa => for first in (0..count).step_by(lanes::<T, _>(isa)) {
            of_columns(isa, &mut tile[first..], [len, width], form);
        });
        let back =
            [down, across].map(|Axis { len, strides: [from, to, _] }| Axis { len, strides: [to, from, 0] });
        strided::copy::<U>(scratch.slots(len * width), output.writer().slots(count * len), &back, [0; 3]);
    }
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
