//! The vectors of a band, by divide and conquer (Gu and Eisenstat, 1995).
//!
//! The band is cut in two, and the halves' vectors are combined by those of a secular equation. So most of the work is
//! in matrix products.

use std::ops::Range;

use super::iteration::{Band, Kind, Rotation, givens};
use super::secular::{PADDING, Secular};
use crate::cpu::linalg::factor::blocked::product::Update;
use crate::cpu::linalg::factor::blocked::{Blocked, rows};
use crate::cpu::linalg::factor::entry::rescaling;
use crate::cpu::linalg::factor::routines::Routines;
use crate::cpu::linalg::factor::view::{MatMut, MatRef};
use crate::error::Result;
use crate::math::Single;

/// A block with fewer rows is left to the iteration.
const LEAF: usize = 16;

/// The halves of a block in which a vector is not zero.
#[derive(Clone, Copy, PartialEq)]
enum Support {
    First,
    Both,
    Second,
}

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

#[inline(always)]
fn rotate(vectors: &mut MatMut<'_, f64>, [first, second]: [usize; 2], [cos, sin]: Rotation) {
    let (x, y) = vectors.row_and(first, second);
    for (x, y) in x.iter_mut().zip(y) {
        (*x, *y) = (cos * *x + sin * *y, cos * *y - sin * *x);
    }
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
        self.merge(block, cut, link).map(|()| true)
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

    /// Positions count from the start of the block here. `link` is the element of the band at the cut.
    fn merge(&mut self, block: Block, cut: usize, link: f64) -> Result<()> {
        let (is_svd, cut) = (self.band.kind == Kind::Bidiagonal, cut - block.rows.start);
        let (values, last) = (&mut self.band.diagonal[block.span(0)], cut - 1);
        let parts = self.sides.iter_mut().enumerate();
        let mut sides: Vec<_> = parts.map(|(side, x)| x.part(block.span(side), block.span(side))).collect();
        let size = values.iter().fold(link, |size, x| size.max(x.abs()));
        let (len, scale) = (values.len(), rescaling(Single(size)).0);
        let tolerance = 4.0 * self.epsilon;
        values.iter_mut().for_each(|x| *x *= scale);

        // What was taken out, in the halves' vectors. The row of a bidiagonal band becomes a pole at zero.
        let weights = if is_svd {
            [std::mem::take(&mut values[last]), link * scale]
        } else {
            [(link * scale).sqrt(); 2]
        };
        let right = sides[sides.len() - 1].view();
        let weight =
            |k: usize| if k < cut { weights[0] * right.at(k, last) } else { weights[1] * right.at(k, cut) };
        let mut z: Vec<f64> = (0..right.rows).map(weight).collect();
        let mut supports: Vec<_> =
            (0..len).map(|k| if k < cut { Support::First } else { Support::Second }).collect();
        if is_svd {
            sides[0].row(last)[last] = 1.0;
            if block.extra > 0 {
                let rotation;
                (rotation, z[last]) = givens(z[last], z[len]);
                rotate(&mut sides[1], [last, len], rotation);
                supports[last] = Support::Both;
            }
            z[last] = z[last].abs().max(tolerance).copysign(z[last]);
        }

        // A vector is finished if its weight is negligible, or can be rotated into that of an equal pole.
        let mut ascending: Vec<usize> = (0..len).filter(|&k| !is_svd || k != last).collect();
        ascending.sort_by(|&i, &j| values[i].total_cmp(&values[j]));
        let (mut open, mut finished) = (Vec::with_capacity(len), Vec::new());
        for k in ascending {
            if z[k].abs() * if is_svd { 1.0 } else { weights[0] } <= tolerance {
                finished.push(k);
                continue;
            }
            if let Some(equal) = open.pop_if(|&mut before| values[k] - values[before] <= tolerance) {
                let rotation;
                (rotation, z[k]) = givens(z[k], z[equal]);
                sides.iter_mut().for_each(|vectors| rotate(vectors, [k, equal], rotation));
                supports[k] = if supports[k] == supports[equal] { supports[k] } else { Support::Both };
                finished.push(equal);
            }
            open.push(k);
        }
        if is_svd {
            open.iter().take(1).for_each(|&k| values[k] = values[k].max(tolerance / 2.0));
            open.insert(0, last);
        }

        // Grouped by their supports, the open vectors are two dense matrices that overlap.
        let (mut order, mut places, mut ends) = (Vec::with_capacity(len), vec![0; open.len()], Vec::new());
        for support in [Support::First, Support::Both, Support::Second] {
            for (place, &k) in places.iter_mut().zip(&open).filter(|(_, k)| supports[**k] == support) {
                *place = order.len();
                order.push(k);
            }
            ends.push(order.len());
        }
        let [poles, z] = [&*values, &z].map(|list| order.iter().map(|&k| list[k]).collect());
        let mut equation = Secular { poles, z, are_roots: is_svd, epsilon: self.epsilon };
        order.extend(finished);
        let sorted: Vec<f64> = order.iter().map(|&k| values[k]).collect();
        values.copy_from_slice(&sorted);

        let (count, width, [old, coefficients]) =
            (open.len(), open.len().next_multiple_of(PADDING), &mut self.scratch);
        let coefficients = &mut coefficients[..count * width];
        if count > 0 {
            equation.solve(&places, values, coefficients);
        }
        values.iter_mut().for_each(|x| *x /= scale);
        for (side, vectors) in sides.iter_mut().enumerate().rev() {
            let columns = vectors.columns;
            let mut old = MatMut::new(old, len, columns);
            order.iter().enumerate().for_each(|(place, &k)| old.row(place).copy_from_slice(vectors.row(k)));
            (count..len).for_each(|k| vectors.row(k).copy_from_slice(old.row(k)));
            let mut lengths = Vec::with_capacity(count);
            for row in coefficients.chunks_exact_mut(width.max(1)) {
                if is_svd && side == 0 {
                    row.iter_mut().zip(&equation.poles).for_each(|(x, pole)| *x *= pole);
                    row[places[0]] = -1.0;
                }
                lengths.push(rows::dot(row, row).sqrt());
            }
            for (terms, half) in [(0..ends[1], 0..cut), (ends[0]..count, cut..columns)] {
                let weights = MatRef::new(coefficients, count, width).part(0..count, terms.clone());
                let target = vectors.part(0..count, half.clone());
                self.with.update(target, Update::Replace, weights, old.view().part(terms, half))?;
            }
            for (k, length) in lengths.into_iter().enumerate() {
                let factor = 1.0 / length;
                vectors.row(k).iter_mut().for_each(|x| *x *= factor);
            }
        }
        Ok(())
    }
}
