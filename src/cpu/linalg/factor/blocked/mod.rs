//! The routines for matrices of any size, which are blocked over the matrix product.
//!
//! The blocks depend on the sizes alone, so the results have the same bits on any number of threads. A small matrix goes
//! to the unblocked routine, and so has the same factors with a run-time shape as with a static one.

mod cholesky;
mod lu;
mod product;
mod qr;
mod rows;
#[cfg(feature = "linalg")]
pub(super) mod spectral;
mod triangular;

use std::marker::PhantomData;

use self::product::Update;
use super::entry::Number;
use super::fault::Faults;
use super::routines::{MOST, Routines};
use super::unblocked::Unblocked;
use super::view::{MatMut, MatRef};
#[cfg(feature = "linalg")]
use crate::backend::linalg::Form;
use crate::backend::linalg::Triangular;
use crate::error::Result;

#[derive(Clone, Copy)]
pub(super) struct Blocked<T> {
    /// The most threads that one product may use.
    threads: usize,
    number: PhantomData<T>,
}

impl<T> Blocked<T> {
    pub(super) fn new(threads: usize) -> Self {
        Self { threads, number: PhantomData }
    }
}

/// The most multiplications that take less time than setting up the blocked product.
const TINY_PRODUCT: usize = 125;

/// Whether matrices of all these sizes suit the unblocked routines.
fn are_small<const N: usize>(sizes: [[usize; 2]; N]) -> bool {
    sizes.iter().all(|[rows, columns]| rows.saturating_mul(*columns) <= MOST)
}

// The unblocked routines are large, and each is compiled here just once.
impl<T: Number> Routines<T> for Blocked<T> {
    type Room = Vec<T>;

    fn zero(self) -> T::Part {
        T::ZERO
    }

    #[inline(never)]
    fn copy(self, target: MatMut<'_, T>, source: MatRef<'_, T>) {
        rows::copy(target, source);
    }

    fn dot(self, x: &[T], y: &[T]) -> T {
        rows::dot(x, y)
    }

    fn subtract_multiple(self, y: &mut [T], multiple: T, x: &[T]) {
        rows::subtract(y, &[multiple], x, 0, None);
    }

    #[inline(never)]
    fn multiply(self, c: &mut [T], a: MatRef<'_, T>, b: MatRef<'_, T>) -> Result<()> {
        if (a.rows * a.columns).saturating_mul(b.columns) <= TINY_PRODUCT {
            return Unblocked::SINGLE.multiply(c, a, b);
        }
        self.update(MatMut::new(c, a.rows, b.columns), Update::Replace, a, b)
    }

    #[inline(never)]
    fn solve_triangular(self, a: MatRef<'_, T>, part: Triangular, b: MatMut<'_, T>) -> Result<()> {
        if are_small([[a.rows, a.rows], [b.rows, b.columns]]) {
            return Unblocked::SINGLE.solve_triangular(a, part, b);
        }
        self.substitute(a, part, b)
    }

    #[inline(never)]
    fn lu(self, a: &[T], n: usize, factors: &mut [T], order: &mut [T]) -> Result<T::Part> {
        if are_small([[n, n]]) {
            return Unblocked::SINGLE.lu(a, n, factors, order);
        }
        lu::factor(self, a, MatMut::new(factors, n, n), order)
    }

    #[inline(never)]
    fn invert_lu(self, factors: &[T], order: &[T], inverse: &mut [T]) -> Result<()> {
        lu::invert(self, factors, order, inverse)
    }

    #[inline(never)]
    fn cholesky(self, a: &[T], n: usize, lower: &mut [T]) -> Result<Faults<T::Part>> {
        cholesky::factor(self, MatRef::new(a, n, n), MatMut::new(lower, n, n), 0)
    }

    #[inline(never)]
    fn qr(self, a: MatRef<'_, T>, q: MatMut<'_, T>, r: &mut [T]) -> Result<()> {
        if are_small([[a.rows, a.columns], [q.rows, q.columns]]) {
            return Unblocked::SINGLE.qr(a, q, r);
        }
        qr::factor(self, a, q, r)
    }

    #[cfg(feature = "linalg")]
    #[inline(never)]
    fn eigh(self, a: &[T], values: &mut [T], vectors: &mut [T]) -> Result<Faults<T::Part>> {
        if a.len() <= MOST {
            return Unblocked::SINGLE.eigh(a, values, vectors);
        }
        spectral::eigh(self, a, values, vectors)
    }

    #[cfg(feature = "linalg")]
    #[inline(never)]
    fn svd(self, a: MatRef<'_, T>, form: Option<Form>, results: [&mut [T]; 3]) -> Result<Faults<T::Part>> {
        if are_small([[a.rows, a.columns], [results[1].len(), 1], [results[2].len(), 1]]) {
            return Unblocked::SINGLE.svd(a, form, results);
        }
        spectral::svd(self, a, form, results)
    }
}
