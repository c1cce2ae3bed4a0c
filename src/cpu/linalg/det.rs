//! The gradients of determinants, and the determinants of extreme matrices, by Gaussian elimination in double precision.
//!
//! A matrix whose elements or pivots are far from 1 is eliminated again in [`Wide`] numbers, so that only a result can
//! overflow or underflow.

use num_complex::Complex;
use smallvec::SmallVec;

use crate::backend::{Array, Cpu};
use crate::cpu::machine::threads::Cost;
use crate::cpu::traversal::reader::Lanes;
use crate::dtype::Element;
use crate::error::Result;
use crate::math::{Field, Significand, Wide};

/// A small matrix needs no allocation.
type List<T> = SmallVec<[T; 256]>;

#[derive(Clone, Copy, PartialEq)]
enum Pivoting {
    /// The pivot is the largest element of its column.
    Partial,
    /// The pivot is the largest element that is left, so the pivots of zero come last.
    Complete,
}

/// The factors of a matrix whose rows and columns were put in another order. Its buffers serve a whole batch.
struct Lu<F> {
    len: usize,
    /// `U`, and beneath its diagonal `L`, whose own diagonal is ones.
    factors: List<F>,
    /// Where each row and each column came from.
    rows: List<usize>,
    columns: List<usize>,
    odd_swaps: bool,
}

/// `x / pivot`. A pivot of zero is the largest of the elements that it divides, so they stay zero.
fn over_pivot<F: Field>(x: F, pivot: F) -> F {
    if pivot.is_zero() { x } else { x / pivot }
}

fn refill<T>(buffer: &mut List<T>, values: impl Iterator<Item = T>) {
    buffer.clear();
    buffer.extend(values);
}

fn subtract_multiple<F: Field>(row: &mut [F], multiple: F, other: &[F]) {
    row.iter_mut().zip(other).for_each(|(x, &other)| *x = *x - multiple * other);
}

impl<F: Field> Lu<F> {
    fn new(len: usize) -> Self {
        Self { len, factors: List::new(), rows: List::new(), columns: List::new(), odd_swaps: false }
    }

    fn factor(&mut self, elements: impl Iterator<Item = F>, pivoting: Pivoting) {
        let Self { len, factors, rows, columns, odd_swaps } = self;
        let n = *len;
        refill(factors, elements);
        refill(rows, 0..n);
        refill(columns, 0..n);
        *odd_swaps = false;
        for k in 0..n {
            let end = if pivoting == Pivoting::Complete { n } else { k + 1 };
            let (mut largest, mut row, mut column) = (factors[k * n + k].size_key(), k, k);
            for i in k..n {
                for (j, x) in (k..).zip(&factors[i * n..][k..end]) {
                    if x.size_key() > largest {
                        (largest, row, column) = (x.size_key(), i, j);
                    }
                }
            }
            (0..n).for_each(|j| factors.swap(k * n + j, row * n + j));
            rows.swap(k, row);
            if column != k {
                (0..n).for_each(|i| factors.swap(i * n + k, i * n + column));
                columns.swap(k, column);
            }
            *odd_swaps ^= (row != k) ^ (column != k);

            let (pivot_row, below) = factors[k * n..].split_at_mut(n);
            for i in 0..n - 1 - k {
                let row = &mut below[i * n..][..n];
                let multiple = over_pivot(row[k], pivot_row[k]);
                row[k] = multiple;
                subtract_multiple(&mut row[k + 1..], multiple, &pivot_row[k + 1..]);
            }
        }
    }

    fn pivots(&self) -> impl Iterator<Item = F> {
        (0..self.len).map(|k| self.factors[k * self.len + k])
    }

    /// The product of the first `count` pivots, with the sign of the swaps.
    fn signed_product<S: Significand>(&self, count: usize, widen: fn(F) -> Wide<S>) -> Wide<S> {
        let sign = Wide::from(if self.odd_swaps { -1.0 } else { 1.0 });
        self.pivots().take(count).fold(sign, |product, pivot| product * widen(pivot))
    }

    /// With `U = D V`, where `D` holds the pivots, the adjugate is `inv(V) adj(D) inv(L)`. After complete pivoting
    /// neither `L` nor `V` has an element above 1, and `adj(D)` needs no division by the last pivot. So this is
    /// accurate at any rank.
    fn cofactors<S: Significand>(&self, widen: fn(F) -> Wide<S>, adjugate: &mut List<F>, results: &mut [S]) {
        let (n, at) = (self.len, |i, j| self.factors[i * self.len + j]);
        refill(adjugate, std::iter::repeat_n(F::from(0.0), n * n));
        (0..n).for_each(|k| adjugate[k * n + k] = F::from(1.0));
        for i in 1..n {
            let (above, row) = adjugate.split_at_mut(i * n);
            (0..i).for_each(|j| subtract_multiple(&mut row[..=j], at(i, j), &above[j * n..]));
        }
        // The product of all pivots but the last is left out of `adj(D)` until the end.
        for i in (0..n - 1).rev() {
            let (row, below) = adjugate[i * n..].split_at_mut(n);
            let ratio = over_pivot(at(n - 1, n - 1), at(i, i));
            row.iter_mut().for_each(|x| *x = *x * ratio);
            for j in i + 1..n {
                subtract_multiple(row, over_pivot(at(i, j), at(i, i)), &below[(j - i - 1) * n..]);
            }
        }
        let scale = self.signed_product(n - 1, widen);
        for (row, &column) in adjugate.chunks_exact(n).zip(&self.columns) {
            row.iter()
                .zip(&self.rows)
                .for_each(|(&x, &i)| results[i * n + column] = (scale * widen(x)).value());
        }
    }
}

impl<S: Significand> Lu<S> {
    /// Factors a matrix, and tells whether every step was far from overflow and underflow.
    fn factor_within_range(&mut self, matrix: &[S]) -> bool {
        let moderate = |x: S| (1e-50..1e50).contains(&x.size());
        matrix.iter().all(|&x| x.is_zero() || moderate(x)) && {
            self.factor(matrix.iter().copied(), Pivoting::Complete);
            self.pivots().all(moderate)
        }
    }
}

/// The determinant of the matrix whose row-major elements `element` gives. Plain elimination has found the pivots and
/// the sign of its swaps, and is done again if it may have left the range.
pub(super) fn wide_det<S: Significand>(
    len: usize,
    element: &dyn Fn(usize) -> S,
    pivot: &dyn Fn(usize) -> S,
    sign: S,
) -> S {
    let (elements, pivots) = ((0..len * len).map(element), (0..len).map(pivot));
    let largest = elements.clone().map(S::size).fold(0.0, f64::max);
    let is_moderate = |x: S| x.is_zero() || (1e-50 * largest..1e50 * largest).contains(&x.size());
    // A small matrix comes here only if it is singular or extreme, and costs little to eliminate again.
    if len > 16
        && (1e-200..1e200).contains(&largest)
        && elements.clone().chain(pivots.clone()).all(is_moderate)
    {
        return Wide::product(pivots.chain([sign]));
    }
    let mut wide = Lu::new(len);
    wide.factor(elements.map(Wide::new), Pivoting::Partial);
    wide.signed_product(len, |pivot| pivot).value()
}

pub(crate) fn cofactors([a]: &[&Array<Cpu>; 1]) -> Result<Array<Cpu>> {
    if a.dtype.is_complex() { cofactors_as::<Complex<f64>>(a) } else { cofactors_as::<f64>(a) }
}

fn cofactors_as<S: Significand + Element>(a: &Array<Cpu>) -> Result<Array<Cpu>> {
    let len = a.dims()[a.rank() - 1];
    let rows = Array::clone(a).reshape(&[a.len() / (len * len), len * len])?;
    let lanes = Lanes { operand: S::DTYPE, result: S::DTYPE, result_len: len * len, cost: Cost::HEAVY };
    let cofactors = lanes.map(&rows, 1, &|matrices, output| {
        let (mut plain, mut wide, mut writer) = (Lu::new(len), Lu::new(len), output.writer());
        let (mut scratch, mut wide_scratch) = (List::new(), List::new());
        for matrix in matrices.get::<S>().chunks_exact(len * len) {
            let results = writer.slots(len * len);
            if plain.factor_within_range(matrix) {
                plain.cofactors(Wide::new, &mut scratch, results);
            } else {
                wide.factor(matrix.iter().copied().map(Wide::new), Pivoting::Complete);
                wide.cofactors(|x| x, &mut wide_scratch, results);
            }
        }
        Ok(())
    });
    cofactors?.cast(a.dtype)?.reshape(a.dims())
}
