//! The vectors of a band, by divide and conquer (Gu and Eisenstat, 1995).
//!
//! The band is cut in two, and the halves' vectors are combined by those of a secular equation. So most of the work is
//! in matrix products.

use std::ops::Range;

use super::iteration::{Band, Kind};
use super::merge::{Merge, rotate};
use super::secular::PADDING;
use crate::cpu::linalg::factor::blocked::Blocked;
use crate::cpu::linalg::factor::routines::Routines;
use crate::cpu::linalg::factor::view::{MatMut, MatRef};
use crate::error::Result;

/// A block with fewer rows is left to the iteration.
const LEAF: usize = 16;

/// Rows of the band. A block of a bidiagonal one may have one more column, whose vector is then its null vector.
#[derive(Clone)]
struct Block {
    rows: Range<usize>,
    extra: usize,
}

impl Block {
    /// The elements of its left or its right vectors.
    fn span(&self, side: usize) -> Range<usize> {
        self.rows.start..self.rows.end + side * self.extra
    }
}

struct Division<'a> {
    with: Blocked<f64>,
    band: &'a mut Band,
    epsilon: f64,
    /// The left and the right vectors, as rows. A tridiagonal band has only the first.
    sides: Vec<MatMut<'a, f64>>,
    /// For the old vectors of one side, and for the coefficients of the new ones.
    scratch: [&'a mut [f64]; 2],
}

/// As [`Band::diagonalize`], but singular values are not negative. Returns the vectors of each side as rows.
pub(super) fn diagonalize(band: &mut Band, epsilon: f64, threads: usize) -> Result<Option<Vec<f64>>> {
    let (with, n, [mut vectors, mut room]) =
        (Blocked::new(threads), band.diagonal.len(), [Vec::new(), Vec::new()]);
    let count = if band.kind == Kind::Bidiagonal { 2 } else { 1 };
    let sides = with.zeros(&mut vectors, count * n * n)?.chunks_exact_mut(n * n);
    let scratch = with.zeros(&mut room, n * n + n * n.next_multiple_of(PADDING))?.split_at_mut(n * n).into();
    let sides = sides.map(|side| MatMut::new(side, n, n)).collect();
    let has_converged =
        Division { with, band, epsilon, sides, scratch }.solve(Block { rows: 0..n, extra: 0 })?;
    Ok(has_converged.then_some(vectors))
}

impl Division<'_> {
    /// Returns whether the iteration converged.
    fn solve(&mut self, block: Block) -> Result<bool> {
        let Range { start, end } = block.rows;
        if end - start < LEAF {
            return Ok(self.iterate(block));
        }
        // A tridiagonal band loses an outer product across the cut, and a bidiagonal one the row before the cut.
        let (cut, extra) = (start.midpoint(end), self.sides.len() - 1);
        let (last, link) = (cut - 1, self.band.off[cut - 1]);
        if self.band.kind == Kind::Tridiagonal {
            self.band.diagonal[last..=cut].iter_mut().for_each(|x| *x -= link);
        }
        let halves =
            [Block { rows: start..cut - extra, extra }, Block { rows: cut..end, extra: block.extra }];
        for half in halves {
            if !self.solve(half)? {
                return Ok(false);
            }
        }
        let sides = self.sides.iter_mut().enumerate();
        let sides = sides.map(|(side, vectors)| vectors.part(block.span(side), block.span(side))).collect();
        let (values, [old, coefficients]) = (&mut self.band.diagonal[start..end], &mut self.scratch);
        Merge { with: self.with, epsilon: self.epsilon, values, sides, cut: cut - start }
            .run(link, [old, coefficients])
            .map(|()| true)
    }

    fn iterate(&mut self, block: Block) -> bool {
        let (rows, columns, count) = (block.span(0), block.span(1), self.sides.len());
        let mut diagonal = self.band.diagonal[rows.clone()].to_vec();
        diagonal.resize(columns.len(), 0.0);
        let off = self.band.off[columns.start..columns.end - 1].to_vec();
        let (mut leaf, mut found) = (Band { kind: self.band.kind, diagonal, off }, [[0.0; LEAF * LEAF]; 2]);
        found.iter_mut().for_each(|vectors| vectors.iter_mut().step_by(LEAF + 1).for_each(|x| *x = 1.0));
        let has_converged = leaf.diagonalize(self.epsilon, &mut |first, rotations| {
            for (vectors, rotations) in found[..count].iter_mut().zip(rotations) {
                for (k, &rotation) in (first..).zip(rotations) {
                    rotate(&mut MatMut::new(vectors, LEAF, LEAF), [k, k + 1], rotation);
                }
            }
        });
        for (value, right) in leaf.diagonal.iter_mut().zip(found[1].chunks_exact_mut(LEAF)) {
            if leaf.kind == Kind::Bidiagonal && *value < 0.0 {
                right.iter_mut().chain([value]).for_each(|x| *x = -*x);
            }
        }
        self.band.diagonal[rows.clone()].copy_from_slice(&leaf.diagonal[..rows.len()]);
        for (side, (vectors, found)) in self.sides.iter_mut().zip(&found).enumerate() {
            let (span, len) = (block.span(side), block.span(side).len());
            self.with
                .copy(vectors.part(span.clone(), span), MatRef::new(found, LEAF, LEAF).part(0..len, 0..len));
        }
        has_converged
    }
}
