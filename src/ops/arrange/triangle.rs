//! The triangles of a matrix.

use crate::backend::{Array, Backend, Triangle};
use crate::dtype::Element;
use crate::error::{Result, fallible};
use crate::shape::{Matrix, Position, Shape, check_matrix};
use crate::storage::Stack;
use crate::tensor::{Tensor, inline};

/// Zeroes what lies outside one side of the diagonal at `offset`.
fn triangle<B: Backend>(x: Array<B>, offset: i128, side: fn(isize) -> Triangle) -> Result<Array<B>> {
    let (_, [rows, columns]) = check_matrix(x.dims())?;
    if x.len() == 0 {
        return Ok(x);
    }
    B::triangle(&x, side(offset.clamp(-(rows as i128), columns as i128) as isize))
}

/// Copies a triangle of each row-major matrix over the zeros of `results`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn copy_triangle<T: Element>(
    elements: &[T],
    results: &mut [T],
    rows: usize,
    columns: usize,
    triangle: Triangle,
) {
    for line in 0..elements.len().checked_div(columns).unwrap_or(0) {
        let kept = triangle.columns_of(line % rows, columns);
        for column in 0..columns {
            if kept.contains(&column) {
                results[line * columns + column] = elements[line * columns + column].clone();
            }
        }
    }
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    #[inline(always)]
    fn triangle(&self, offset: i128, side: fn(isize) -> Triangle) -> Result<Self> {
        if const { Self::FIXED } {
            let (stack, (_, rows, columns)) = (&mut Stack::new(), const { inline::matrix(S::DIMS, true) });
            let (elements, kept) =
                (self.row_major(stack), side(offset.clamp(-(rows as i128), columns as i128) as isize));
            return Self::fixed_with(
                #[inline(always)]
                |results| copy_triangle(elements, results, rows, columns, kept),
            );
        }
        Self::typed(triangle(self.array(), offset, side)?)
    }

    /// Keeps the lower triangle of the last two axes, up to the diagonal at `offset`, and zeroes the rest.
    ///
    /// # Panics
    ///
    /// If a `DynShape` has fewer than two axes.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[1, 2], [3, 4]].tril(0), tensor![[1, 0], [3, 4]]);
    /// ```
    #[fallible]
    #[inline]
    pub fn tril(&self, offset: impl Position) -> Result<Self>
    where
        S: Matrix,
    {
        self.triangle(offset.widen(), Triangle::Lower)
    }

    /// Keeps the upper triangle of the last two axes, from the diagonal at `offset`, and zeroes the rest.
    ///
    /// # Panics
    ///
    /// If a `DynShape` has fewer than two axes.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[1, 2], [3, 4]].triu(1), tensor![[0, 2], [0, 0]]);
    /// ```
    #[fallible]
    #[inline]
    pub fn triu(&self, offset: impl Position) -> Result<Self>
    where
        S: Matrix,
    {
        self.triangle(offset.widen(), Triangle::Upper)
    }
}
