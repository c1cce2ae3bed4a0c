//! The routines for small matrices: plain loops, with scratch memory on the stack.
//!
//! They are inlined into their callers, so the lengths of a static shape are constants in them. They branch on values
//! only to skip work that no lane needs.

mod cholesky;
pub(super) mod cofactors;
pub(super) mod householder;
#[cfg(feature = "linalg")]
mod jacobi;
mod lu;
mod rows;

pub(super) use self::rows::permute_rows;
use super::entry::{Entry, Number, is_index};
use super::fault::Faults;
use super::routines::{MOST, Routines};
use super::view::{MatMut, MatRef};
#[cfg(feature = "linalg")]
use crate::backend::linalg::Form;
use crate::backend::linalg::Triangular;
use crate::error::Result;
use crate::storage::Stack;

/// It holds a zero, from which the constants of its instruction set are made.
#[derive(Clone, Copy)]
pub(crate) struct Unblocked<X: Entry>(pub(super) X::Part);

impl<T: Number> Unblocked<T> {
    /// For one matrix at a time.
    pub(crate) const SINGLE: Self = Self(T::ZERO);
}

impl<X: Entry> Routines<X> for Unblocked<X> {
    type Room = Stack<X, MOST>;

    #[inline(always)]
    fn zero(self) -> X::Part {
        self.0
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn copy(self, mut target: MatMut<'_, X>, source: MatRef<'_, X>) {
        for i in 0..target.rows {
            for (j, slot) in target.row(i).iter_mut().enumerate() {
                *slot = source.at(i, j);
            }
        }
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn dot(self, x: &[X], y: &[X]) -> X {
        let (mut sum, y) = (self.number(-0.0), &y[..x.len()]);
        for k in 0..x.len() {
            sum = sum + x[k].conj() * y[k];
        }
        sum
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn subtract_multiple(self, y: &mut [X], multiple: X, x: &[X]) {
        let x = &x[..y.len()];
        for k in 0..y.len() {
            y[k] = y[k] - multiple * x[k];
        }
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn multiply(self, c: &mut [X], a: MatRef<'_, X>, b: MatRef<'_, X>) -> Result<()> {
        let mut c = MatMut::new(c, a.rows, b.columns);
        for i in 0..a.rows {
            let row = c.row(i);
            row.fill(self.number(0.0));
            for k in 0..a.columns {
                for (j, sum) in row.iter_mut().enumerate() {
                    *sum = *sum + a.at(i, k) * b.at(k, j);
                }
            }
        }
        Ok(())
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn solve_triangular(self, a: MatRef<'_, X>, part: Triangular, mut b: MatMut<'_, X>) -> Result<()> {
        let n = a.rows;
        // The row that was solved last is subtracted last, so that the others need not wait for it.
        for step in 0..n {
            let i = if part.is_lower() { step } else { n - 1 - step };
            for earlier in 0..step {
                let k = if part.is_lower() { earlier } else { n - 1 - earlier };
                let (row, solved) = b.row_and(i, k);
                self.subtract_multiple(row, a.at(i, k), solved);
            }
            if !part.is_unit() {
                for x in b.row(i) {
                    *x = x.over(a.at(i, i));
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn lu(self, a: &[X], n: usize, factors: &mut [X], order: &mut [X]) -> Result<X::Part> {
        Ok(lu::factor(self, a, n, factors, order))
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn invert_lu(self, factors: &[X], order: &[X], inverse: &mut [X]) -> Result<()> {
        let n = order.len();
        for i in 0..n {
            for j in 0..n {
                inverse[i * n + j] = self.number(1.0).select(is_index(order[i].re(), j), self.number(0.0));
            }
        }
        let factors = MatRef::new(factors, n, n);
        self.solve_triangular(factors, Triangular::UnitLower, MatMut::new(inverse, n, n))?;
        self.solve_triangular(factors, Triangular::Upper, MatMut::new(inverse, n, n))
    }

    #[inline(always)]
    fn cholesky(self, a: &[X], n: usize, lower: &mut [X]) -> Result<Faults<X::Part>> {
        Ok(self.cholesky_block(MatRef::new(a, n, n), MatMut::new(lower, n, n), 0))
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn qr(self, a: MatRef<'_, X>, q: MatMut<'_, X>, r: &mut [X]) -> Result<()> {
        let mut room = Stack::<X, MOST>::new();
        let columns = self.zeros(&mut room, a.rows * a.columns)?;
        self.copy(MatMut::new(columns, a.columns, a.rows), a.transposed());
        householder::qr(self, MatMut::new(columns, a.columns, a.rows), q, r)
    }

    #[cfg(feature = "linalg")]
    #[inline(always)]
    fn eigh(self, a: &[X], values: &mut [X], vectors: &mut [X]) -> Result<Faults<X::Part>> {
        jacobi::eigh(self, a, values, vectors)
    }

    #[cfg(feature = "linalg")]
    #[inline(always)]
    fn svd(self, a: MatRef<'_, X>, form: Option<Form>, results: [&mut [X]; 3]) -> Result<Faults<X::Part>> {
        jacobi::svd(self, a, form, results)
    }
}
