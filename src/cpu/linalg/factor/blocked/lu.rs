//! Gaussian elimination with partial pivoting, by halving the columns, and the inverse from its factors.

use std::ops::Range;

use super::product::Update;
use super::triangular::{BLOCK, half};
use super::{Blocked, are_small, rows};
use crate::backend::linalg::Triangular;
use crate::cpu::linalg::factor::entry::{Number, epsilon, index_in, is_index};
use crate::cpu::linalg::factor::routines::Routines;
use crate::cpu::linalg::factor::view::{MatMut, MatRef};
use crate::cpu::machine::isa::vectorized;
use crate::error::Result;
use crate::math::{Lane, Vector};

/// The most columns that are eliminated without a product.
const PANEL: usize = 24;

struct Elimination<'a, T> {
    with: Blocked<T>,
    factors: MatMut<'a, T>,
    order: &'a mut [T],
    scratch: &'a mut [T],
    odd_swaps: bool,
}

pub(super) fn factor<T: Number>(
    with: Blocked<T>,
    a: &[T],
    factors: MatMut<'_, T>,
    order: &mut [T],
) -> Result<T::Part> {
    let (n, mut room) = (factors.rows, Vec::new());
    factors.values.copy_from_slice(a);
    order.iter_mut().enumerate().for_each(|(i, slot)| *slot = with.number(i as f64));
    let scratch = with.zeros(&mut room, n * half(n).clamp(PANEL, WIDEST))?;
    let mut elimination = Elimination { with, factors, order, scratch, odd_swaps: false };
    elimination.eliminate(0..n)?;
    cancel_repeated_rows(a, elimination.factors);
    Ok(T::ZERO.constant(if elimination.odd_swaps { -1.0 } else { 1.0 }))
}

/// The most columns of one product's left operand, which is copied.
const WIDEST: usize = 120;

impl<T: Number> Elimination<'_, T> {
    /// The earlier columns have been eliminated from these.
    fn eliminate(&mut self, columns: Range<usize>) -> Result<()> {
        let (Range { mut start, end }, n) = (columns, self.factors.rows);
        while end - start > PANEL {
            let len = half(end - start).min(WIDEST);
            self.eliminate(start..start + len)?;
            let mut lower = MatMut::new(self.scratch, n - start, len);
            self.with.copy(lower.reborrow(), self.factors.view().part(start..n, start..start + len));
            let (lower, (mut upper, rest)) =
                (lower.view(), self.factors.part(start..n, start + len..end).split(len));
            self.with.substitute(lower.part(0..len, 0..len), Triangular::UnitLower, upper.reborrow())?;
            self.with.update(rest, Update::Subtract, lower.part(len..n - start, 0..len), upper.view())?;
            start += len;
        }
        self.eliminate_panel(start..end);
        Ok(())
    }

    /// Works on a transposed copy, in which each column is contiguous.
    fn eliminate_panel(&mut self, columns: Range<usize>) {
        let (first, width, n) = (columns.start, columns.len(), self.factors.rows);
        let height = n - first;
        let panel = &mut self.scratch[..width * height];
        self.with.copy(
            MatMut::new(panel, width, height),
            self.factors.view().part(first..n, columns.clone()).transposed(),
        );
        for j in 0..width {
            let (done, column) = panel[..(j + 1) * height].split_at_mut(j * height);
            let (upper, rest) = column.split_at_mut(j);
            for k in 0..j {
                let (multiple, lower) = (upper[k], &done[k * height..][k + 1..j]);
                upper[k + 1..].iter_mut().zip(lower).for_each(|(x, &lower)| *x -= lower * multiple);
            }
            rows::subtract(rest, upper, &done[j..], height, None);
            let row = j + position_of_largest(rest);
            if row != j {
                panel.chunks_exact_mut(height).for_each(|column| column.swap(j, row));
                let (one, other) = self.factors.row_and(first + j, first + row);
                one.swap_with_slice(other);
                self.order.swap(first + j, first + row);
                self.odd_swaps ^= true;
            }
            let (pivot, below) =
                panel[j * height..][j..height].split_first_mut().expect("the diagonal is in the panel");
            if !pivot.is_zero() {
                rows::subtract(below, &[], &[], 0, Some(*pivot));
            }
        }
        self.with.copy(self.factors.part(first..n, columns), MatRef::new(panel, width, height).transposed());
    }
}

/// The first of the largest elements. NaN is the largest of all.
fn position_of_largest<T: Number>(x: &[T]) -> usize {
    let key = |x: &T| x.size().0.bits() as i64;
    vectorized::<256, _>(
        #[inline(always)]
        || {
            let (mut largest, mut place) = (-1, 0);
            for (index, chunk) in x.chunks(64).enumerate() {
                let key = chunk.iter().map(key).fold(0, i64::max);
                if key > largest {
                    (largest, place) = (key, 64 * index);
                }
            }
            place + x[place..].iter().position(|x| key(x) == largest).unwrap_or(0)
        },
    )
}

/// Two rows that are equal, but for a power of two and the sign, cancel exactly in the unblocked elimination. Blocks round
/// their terms in other orders, and leave a tiny pivot. This makes that pivot zero, so that the matrix counts as singular.
fn cancel_repeated_rows<T: Number>(a: &[T], mut factors: MatMut<'_, T>) {
    let n = factors.rows;
    let size = |k: usize| factors.view().at(k, k).size().0.widen();
    let (largest, least) = ((0..n).map(size).fold(0.0, f64::max), (0..n).min_by_key(|&k| size(k).to_bits()));
    let Some(least) = least.filter(|&k| size(k) < largest * epsilon(T::ZERO).sqrt().0.widen()) else {
        return;
    };
    // Each row from its first element that is not zero, with the sign and the exponent of that element.
    let mut rows: Vec<(&[T], f64, i32)> = Vec::with_capacity(n);
    for row in a.chunks_exact(n) {
        let row = &row[row.iter().position(|x| !x.is_zero()).unwrap_or(0)..];
        rows.push((row, row[0].re().0.widen().signum(), libm::frexp(row[0].size().0.widen()).1));
    }
    // The exponent is kept apart, since an element over the first may be out of range.
    let relative = |x: &T, sign: f64, first: i32| {
        [x.re(), x.im()].map(|part| match libm::frexp(part.0.widen() * sign) {
            (0.0, _) => (0, 0),
            (fraction, exponent) => (fraction.to_bits(), exponent - first),
        })
    };
    let compare = |&(x, x_sign, x_first): &(&[T], f64, i32), &(y, y_sign, y_first): &(&[T], f64, i32)| {
        let elements = || {
            x.iter().map(|x| relative(x, x_sign, x_first)).cmp(y.iter().map(|y| relative(y, y_sign, y_first)))
        };
        x.len().cmp(&y.len()).then_with(elements)
    };
    rows.sort_unstable_by(compare);
    if rows.windows(2).any(|pair| compare(&pair[0], &pair[1]).is_eq()) {
        factors.row(least)[least] = T::default();
    }
}

pub(super) fn invert<T: Number>(
    with: Blocked<T>,
    factors: &[T],
    order: &[T],
    inverse: &mut [T],
) -> Result<()> {
    let n = order.len();
    let (factors, mut inverse) = (MatRef::new(factors, n, n), MatMut::new(inverse, n, n));
    if are_small([[n, n]]) {
        // The same steps as the unblocked routine takes.
        (0..n * n)
            .filter(|k| is_index(order[k / n].re(), k % n))
            .for_each(|k| inverse.values[k] = with.number(1.0));
        with.solve_triangular(factors, Triangular::UnitLower, inverse.reborrow())?;
        return with.solve_triangular(factors, Triangular::Upper, inverse);
    }
    (0..n).for_each(|k| inverse.row(k)[k] = with.number(1.0));
    invert_lower(with, factors, inverse.reborrow())?;
    with.substitute(factors, Triangular::Upper, inverse.reborrow())?;
    let (places, mut room): (Vec<_>, _) = (order.iter().map(|x| index_in(x.re())).collect(), Vec::new());
    let copy = with.zeros(&mut room, n)?;
    for row in inverse.values.chunks_exact_mut(n) {
        copy.copy_from_slice(row);
        places.iter().zip(&*copy).for_each(|(&place, &x)| row[place] = x);
    }
    Ok(())
}

/// Solves a unit lower triangle for rows of the identity that end at their diagonal, skipping the zeros above that.
fn invert_lower<T: Number>(with: Blocked<T>, lower: MatRef<'_, T>, b: MatMut<'_, T>) -> Result<()> {
    let n = lower.rows;
    if n <= 2 * BLOCK {
        return with.substitute(lower, Triangular::UnitLower, b);
    }
    let (cut, known) = (half(n), b.columns - (n - half(n)));
    let (mut top, mut bottom) = b.split(cut);
    invert_lower(with, lower.part(0..cut, 0..cut), top.part(0..cut, 0..known))?;
    let solved = top.view().part(0..cut, 0..known);
    with.update(bottom.part(0..n - cut, 0..known), Update::Subtract, lower.part(cut..n, 0..cut), solved)?;
    invert_lower(with, lower.part(cut..n, cut..n), bottom)
}
