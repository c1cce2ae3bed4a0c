//! Transposing a plane in vector registers. Operand 0 is the source and 1 the target.

use fearless_simd::prelude::*;

use crate::cpu::machine::prefetch::prefetch;
use crate::math::Register;
use crate::storage::nest::{Axis, Position};

/// The source's columns are taken this many at a time.
const BAND: usize = 64;

/// How many of the source's rows ahead are prefetched.
const AHEAD: isize = 16;

/// A register that is one row of a square of elements.
pub(crate) trait Row: Copy {
    type Element;
    type Isa: Copy;

    fn read(isa: Self::Isa, elements: &[Self::Element]) -> Self;
    fn write(self, elements: &mut [Self::Element]);
    /// The lanes of the two in turn.
    fn shuffle(self, other: Self) -> (Self, Self);
}

/// A register of 128 bits, which every instruction set shuffles in one step.
#[derive(Clone, Copy)]
pub(crate) struct Narrow<S, V>(V, std::marker::PhantomData<S>);

impl<S: Simd, V: SimdBase<S>> Row for Narrow<S, V> {
    type Element = V::Element;
    type Isa = S;

    #[inline(always)]
    fn read(isa: S, elements: &[V::Element]) -> Self {
        Self(V::from_slice(isa, elements), Default::default())
    }

    #[inline(always)]
    fn write(self, elements: &mut [V::Element]) {
        self.0.store_slice(elements);
    }

    #[inline(always)]
    fn shuffle(self, other: Self) -> (Self, Self) {
        let (low, high) = self.0.interleave(other.0);
        (Self(low, self.1), Self(high, self.1))
    }
}

impl<V: Register> Row for V {
    type Element = V::Lane;
    type Isa = V::Isa;

    #[inline(always)]
    fn read(isa: V::Isa, elements: &[V::Lane]) -> Self {
        V::load(isa, elements)
    }

    #[inline(always)]
    fn write(self, elements: &mut [V::Lane]) {
        self.store(elements);
    }

    #[inline(always)]
    fn shuffle(self, other: Self) -> (Self, Self) {
        self.interleave(other)
    }
}

/// Copies a plane that is contiguous along `rows` in the source and along `columns` in the target, in squares
/// of `N` registers of `N` lanes. Those at the far edges overlap their neighbours.
#[inline(always)]
pub(crate) fn in_squares<const N: usize, V: Row>(
    isa: V::Isa,
    source: &[V::Element],
    target: &mut [V::Element],
    [rows, columns]: [Axis; 2],
    origin: Position,
) {
    let (from_step, to_step) = (columns.strides[0], rows.strides[1]);
    for band in (0..rows.len).step_by(BAND) {
        let band = band.min(rows.len - N);
        let height = BAND.min(rows.len - band);
        for column in (0..columns.len).step_by(N) {
            let [from, to, _] = columns.advance(rows.advance(origin, band), column.min(columns.len - N));
            let mut lines = [source; N];
            for (k, line) in lines.iter_mut().enumerate() {
                *line = &source[from.wrapping_add_signed(k as isize * from_step)..][..height];
                // No processor foresees so many short runs, each on its own page.
                if from_step.unsigned_abs() > BAND {
                    prefetch(line.as_ptr().wrapping_offset(from_step.wrapping_mul(AHEAD)), height);
                }
            }
            let mut next = 0;
            while next < height {
                let row = next.min(height - N);
                let mut square = [V::read(isa, &lines[0][row..row + N]); N];
                for k in 1..N {
                    square[k] = V::read(isa, &lines[k][row..row + N]);
                }
                // Each perfect shuffle of the square rotates the bits of an element's index by one.
                for _ in 0..N.ilog2() {
                    let before = square;
                    for k in 0..N / 2 {
                        (square[2 * k], square[2 * k + 1]) = before[k].shuffle(before[k + N / 2]);
                    }
                }
                let (mut to, last) = (to.wrapping_add_signed(row as isize * to_step), target.len() - N);
                for register in square {
                    assert!(to <= last);
                    register.write(&mut target[to..to + N]);
                    to = to.wrapping_add_signed(to_step);
                }
                next += N;
            }
        }
    }
}
