//! Triangular systems, by halving them until a block suits the loops along rows.

use super::product::Update;
use super::{Blocked, rows};
use crate::backend::linalg::Triangular;
use crate::cpu::linalg::factor::entry::Number;
use crate::cpu::linalg::factor::routines::Routines;
use crate::cpu::linalg::factor::view::{MatMut, MatRef};
use crate::error::Result;

/// The most rows that are solved without a product.
pub(super) const BLOCK: usize = 24;

/// The bytes of each row that are solved at a time, so that a block stays in the first-level cache.
const STRIP_BYTES: usize = 1024;

/// Where to cut `n` rows, so that the parts fill whole tiles of the product.
pub(super) fn half(n: usize) -> usize {
    (n / 2).next_multiple_of(BLOCK / 2)
}

impl<T: Number> Blocked<T> {
    /// As [`Routines::solve_triangular`].
    pub(super) fn substitute(self, a: MatRef<'_, T>, part: Triangular, b: MatMut<'_, T>) -> Result<()> {
        let n = a.rows;
        if n <= BLOCK {
            self.substitute_block(a, part, b);
            return Ok(());
        }
        let (top, bottom) = b.split(half(n));
        let (top, bottom) = ((0..half(n), top), (half(n)..n, bottom));
        let ((first, mut solved), (second, mut rest)) =
            if part.is_lower() { (top, bottom) } else { (bottom, top) };
        self.substitute(a.part(first.clone(), first.clone()), part, solved.reborrow())?;
        self.update(rest.reborrow(), Update::Subtract, a.part(second.clone(), first), solved.view())?;
        self.substitute(a.part(second.clone(), second), part, rest)
    }

    fn substitute_block(self, a: MatRef<'_, T>, part: Triangular, mut b: MatMut<'_, T>) {
        let (n, mut triangle) = (a.rows, [T::default(); BLOCK * BLOCK]);
        self.copy(MatMut::new(&mut triangle, n, n), a);
        let width = STRIP_BYTES / size_of::<T>();
        for first in (0..b.columns).step_by(width) {
            let mut strip = b.part(0..n, first..b.columns.min(first + width));
            for step in 0..n {
                let i = if part.is_lower() { step } else { n - 1 - step };
                let (row, stride) = (&triangle[i * n..][..n], strip.stride);
                let (mut above, mut below) = strip.reborrow().split(if part.is_lower() { i } else { i + 1 });
                let divisor = (!part.is_unit()).then_some(row[i]);
                if part.is_lower() {
                    rows::subtract(below.row(0), &row[..i], above.values, stride, divisor);
                } else {
                    rows::subtract(above.row(i), &row[i + 1..], below.values, stride, divisor);
                }
            }
        }
    }
}
