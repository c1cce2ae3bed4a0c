//! Joins the decompositions of the two halves of a band. Positions count from the start of the first half.

use super::iteration::{Rotation, givens};
use super::secular::{PADDING, Secular};
use crate::cpu::linalg::factor::blocked::product::Update;
use crate::cpu::linalg::factor::blocked::{Blocked, rows};
use crate::cpu::linalg::factor::entry::rescaling;
use crate::cpu::linalg::factor::view::{MatMut, MatRef};
use crate::error::Result;
use crate::math::Single;

/// The halves in which a vector is not zero.
#[derive(Clone, Copy, PartialEq)]
enum Support {
    First,
    Both,
    Second,
}

pub(super) struct Merge<'a> {
    pub(super) with: Blocked<f64>,
    pub(super) epsilon: f64,
    pub(super) values: &'a mut [f64],
    /// The vectors, as rows: those of a tridiagonal band, or the left and the right ones of a bidiagonal band.
    pub(super) sides: Vec<MatMut<'a, f64>>,
    /// The start of the second half.
    pub(super) cut: usize,
}

#[inline(always)]
pub(super) fn rotate(vectors: &mut MatMut<'_, f64>, [first, second]: [usize; 2], [cos, sin]: Rotation) {
    let (x, y) = vectors.row_and(first, second);
    for (x, y) in x.iter_mut().zip(y) {
        (*x, *y) = (cos * *x + sin * *y, cos * *y - sin * *x);
    }
}

impl Merge<'_> {
    /// `link` is the element of the band at the cut. `scratch` is for the vectors of one side, and for a padded square.
    pub(super) fn run(mut self, link: f64, [old, coefficients]: [&mut [f64]; 2]) -> Result<()> {
        let scale = rescaling(Single(self.values.iter().fold(link, |size, x| size.max(x.abs())))).0;
        self.values.iter_mut().for_each(|x| *x *= scale);
        let (mut z, mut supports) = self.weights(link * scale);
        let (open, finished) = self.deflate(link * scale, &mut z, &mut supports);

        // Grouped by their supports, the open vectors are two dense matrices that overlap.
        let (mut order, mut places) = (Vec::with_capacity(z.len()), vec![0; open.len()]);
        let [first_only, first, count] = [Support::First, Support::Both, Support::Second].map(|support| {
            for (place, &k) in places.iter_mut().zip(&open).filter(|(_, k)| supports[**k] == support) {
                *place = order.len();
                order.push(k);
            }
            order.len()
        });
        let [poles, z] = [&*self.values, &z].map(|list| order.iter().map(|&k| list[k]).collect());
        let mut equation = Secular { poles, z, are_roots: self.is_svd(), epsilon: self.epsilon };
        order.extend(finished);
        let moved: Vec<f64> = order.iter().map(|&k| self.values[k]).collect();
        self.values.copy_from_slice(&moved);
        let width = count.next_multiple_of(PADDING);
        let coefficients = &mut coefficients[..count * width];
        if count > 0 {
            equation.solve(&places, self.values, coefficients);
        }
        self.values.iter_mut().for_each(|x| *x /= scale);

        for (done, vectors) in self.sides.iter_mut().rev().enumerate() {
            if done == 1 {
                // The coefficients of the left singular vectors follow from those of the right ones.
                for row in coefficients.chunks_exact_mut(width) {
                    row.iter_mut().zip(&equation.poles).for_each(|(x, pole)| *x *= pole);
                    row[places[0]] = -1.0;
                }
            }
            let mut old = MatMut::new(old, order.len(), vectors.columns);
            order.iter().enumerate().for_each(|(place, &k)| old.row(place).copy_from_slice(vectors.row(k)));
            (count..order.len()).for_each(|k| vectors.row(k).copy_from_slice(old.row(k)));
            for (terms, half) in [(0..first, 0..self.cut), (first_only..count, self.cut..old.columns)] {
                let weights = MatRef::new(coefficients, count, width).part(0..count, terms.clone());
                let target = vectors.part(0..count, half.clone());
                self.with.update(target, Update::Replace, weights, old.view().part(terms, half))?;
            }
            for (k, row) in coefficients.chunks_exact(width.max(1)).enumerate() {
                let factor = 1.0 / rows::dot(row, row).sqrt();
                vectors.row(k).iter_mut().for_each(|x| *x *= factor);
            }
        }
        Ok(())
    }

    fn is_svd(&self) -> bool {
        self.sides.len() == 2
    }

    /// What is negligible, once the largest value has been scaled to between 2 and 4.
    fn tolerance(&self) -> f64 {
        4.0 * self.epsilon
    }

    /// What the cut took out, in terms of the halves' vectors. The row of a bidiagonal band becomes a pole at zero.
    fn weights(&mut self, link: f64) -> (Vec<f64>, Vec<Support>) {
        let (len, cut, last) = (self.values.len(), self.cut, self.cut - 1);
        let [before, after] =
            if self.is_svd() { [std::mem::take(&mut self.values[last]), link] } else { [link.sqrt(); 2] };
        let right = self.sides[self.sides.len() - 1].view();
        let weight = |k: usize| if k < cut { before * right.at(k, last) } else { after * right.at(k, cut) };
        let mut z: Vec<f64> = (0..right.rows).map(weight).collect();
        let mut supports: Vec<_> =
            (0..len).map(|k| if k < cut { Support::First } else { Support::Second }).collect();
        if self.is_svd() {
            self.sides[0].row(last)[last] = 1.0;
            if z.len() > len {
                // One mixture of the halves' null vectors is the null vector of the whole.
                let rotation;
                (rotation, z[last]) = givens(z[last], z[len]);
                rotate(&mut self.sides[1], [last, len], rotation);
                supports[last] = Support::Both;
            }
            z[last] = z[last].abs().max(self.tolerance()).copysign(z[last]);
        }
        (z, supports)
    }

    /// Returns the vectors that are still open, by ascending value, and those that are finished: their weight is
    /// negligible, or has been rotated into that of an equal value.
    fn deflate(&mut self, link: f64, z: &mut [f64], supports: &mut [Support]) -> (Vec<usize>, Vec<usize>) {
        let (tolerance, zero_pole) = (self.tolerance(), self.is_svd().then_some(self.cut - 1));
        let (values, length) = (&mut *self.values, if zero_pole.is_some() { 1.0 } else { link.sqrt() });
        let mut ascending: Vec<usize> = (0..values.len()).filter(|&k| Some(k) != zero_pole).collect();
        ascending.sort_by(|&i, &j| values[i].total_cmp(&values[j]));
        let (mut open, mut finished) = (Vec::with_capacity(values.len()), Vec::new());
        for k in ascending {
            if z[k].abs() * length <= tolerance {
                finished.push(k);
                continue;
            }
            if let Some(equal) = open.pop_if(|&mut before| values[k] - values[before] <= tolerance) {
                let rotation;
                (rotation, z[k]) = givens(z[k], z[equal]);
                self.sides.iter_mut().for_each(|vectors| rotate(vectors, [k, equal], rotation));
                supports[k] = if supports[k] == supports[equal] { supports[k] } else { Support::Both };
                finished.push(equal);
            }
            open.push(k);
        }
        if let Some(zero_pole) = zero_pole {
            open.iter().take(1).for_each(|&k| values[k] = values[k].max(tolerance / 2.0));
            open.insert(0, zero_pole);
        }
        (open, finished)
    }
}
