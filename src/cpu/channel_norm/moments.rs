//! The mean and the variance of each group of neighbouring cells.

use super::cells::{Cells, Operands};
use crate::error::Result;
use crate::math::Lane;

/// The mean is `centre + rest`, which keeps more digits than one number has.
#[derive(Clone, Copy)]
pub(super) struct Moments<T> {
    pub(super) centre: T,
    pub(super) rest: f64,
    pub(super) variance: f64,
    /// `1 / sqrt(variance + eps)`.
    pub(super) scale: f64,
}

/// Some elements, whose statistics are over `group` cells each.
#[derive(Clone, Copy)]
pub(super) struct Slab<'a, T> {
    pub(super) operands: Operands<'a, T>,
    pub(super) cells: Cells,
    pub(super) count: usize,
    pub(super) group: usize,
}

impl<T: Lane> Slab<'_, T> {
    /// The elements of one group.
    pub(super) fn population(&self) -> f64 {
        (self.operands.x.len() / self.count * self.group) as f64
    }

    /// The centre of each cell.
    pub(super) fn centres(&self, moments: &[Moments<T>]) -> Vec<T> {
        let mut centres = Vec::with_capacity(self.count);
        moments.iter().for_each(|of| centres.extend(std::iter::repeat_n(of.centre, self.group)));
        centres
    }

    /// Takes one pass if every mean is within two deviations of zero. Otherwise a second pass measures from those means.
    /// Gives `None` if squares have overflowed or underflowed, or an element is not finite.
    pub(super) fn moments(&self, eps: f64) -> Result<Option<Vec<Moments<T>>>> {
        let start = Moments { centre: T::default(), rest: 0.0, variance: 0.0, scale: 0.0 };
        let (mut moments, share) = (vec![start; self.count / self.group], self.population().recip());
        for is_last in [false, true] {
            let sums = self.cells.sums(Operands { g: None, ..self.operands }, &self.centres(&moments))?;
            for (of, cells) in moments.iter_mut().zip(sums.chunks(self.group)) {
                let [sum, squares] =
                    cells.iter().fold([0.0; 2], |total, cell| [total[0] + cell[0], total[1] + cell[1]]);
                of.rest = sum / self.population();
                of.variance = squares * share - of.rest * of.rest;
            }
            let is_far = |of: &Moments<T>| of.rest * of.rest > 4.0 * of.variance;
            if is_last || !moments.iter().any(is_far) {
                break;
            }
            moments.iter_mut().filter(|of| is_far(of)).for_each(|of| of.centre = T::narrow(of.rest));
        }
        // Within this range, the squares that underflowed do not count, and the scale's square fits too.
        let range = if T::DOUBLE { 1e-200..1e200 } else { 1e-24..1e24 };
        for of in &mut moments {
            if !range.contains(&(of.variance + eps)) {
                return Ok(None);
            }
            of.variance = of.variance.max(0.0);
            of.scale = (of.variance + eps).sqrt().recip();
        }
        Ok(Some(moments))
    }
}
