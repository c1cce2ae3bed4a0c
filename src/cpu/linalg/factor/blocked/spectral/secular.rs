//! The eigenvalues and eigenvectors of a diagonal matrix plus the outer product of a vector `z` with itself.
//!
//! The values are the roots of the secular equation, `1 + sum(z² / (pole - value)) = 0`, whose poles are the diagonal.
//! Each is found as a distance from the nearer of the two poles around it, so that its distance from every pole is accurate.

use crate::cpu::linalg::factor::blocked::rows::{dot, load, zeros};
use crate::cpu::machine::isa::dispatch;
use crate::math::Register;

/// The lists are padded to a multiple of the lanes of any register, with poles that are far off and have no weight.
pub(super) const PADDING: usize = 8;
const FAR_POLE: f64 = 1e3;

/// A root takes about 4 steps. After these, every second step halves the range of its bits.
const FREE_STEPS: usize = 16;

pub(super) struct Secular {
    /// Distinct, in any order, and at most about 10 in size.
    pub(super) poles: Vec<f64>,
    /// None is negligible.
    pub(super) z: Vec<f64>,
    /// Whether `poles` and the results are the square roots of the diagonal and of its eigenvalues.
    pub(super) are_roots: bool,
    pub(super) epsilon: f64,
}

/// The sum of the terms on one side of a point, and its derivative.
#[derive(Clone, Copy)]
struct Branch {
    sum: f64,
    slope: f64,
}

impl Secular {
    /// Writes the values, and each one's vector as a padded row, not yet normalised. `ascending` orders the poles.
    pub(super) fn solve(&mut self, ascending: &[usize], values: &mut [f64], vectors: &mut [f64]) {
        let width = ascending.len().next_multiple_of(PADDING);
        self.poles.resize(width, FAR_POLE);
        self.z.resize(width, 0.0);
        dispatch!(isa => self.solve_in(zeros::<f64, _>(isa), ascending, values, vectors));
    }

    #[inline(always)]
    fn solve_in<V: Register<Lane = f64>>(
        &self,
        zero: V,
        ascending: &[usize],
        values: &mut [f64],
        vectors: &mut [f64],
    ) {
        // The `z` for which the roots are exact, by Löwner's formula. The vectors are orthogonal only with that one.
        let mut exact = vec![1.0; self.z.len()];
        for (j, gaps) in vectors.chunks_exact_mut(self.z.len()).enumerate() {
            let (below, above) = (ascending[j], ascending.get(j + 1).copied());
            let (origin, distance) = self.root(zero, below, above, gaps);
            let pole = self.poles[origin];
            values[j] = if self.are_roots { (pole * pole + distance).sqrt() } else { pole + distance };
            for ((gap, exact), &pole) in gaps.iter_mut().zip(&mut exact).zip(&self.poles) {
                let from_below = self.gap(pole, self.poles[below]);
                *gap -= distance;
                *exact *= *gap / if from_below == 0.0 { 1.0 } else { from_below };
            }
        }
        for (exact, &z) in exact.iter_mut().zip(&self.z) {
            *exact = if z == 0.0 { 0.0 } else { exact.abs().sqrt().copysign(z) };
        }
        for gaps in vectors.chunks_exact_mut(self.z.len()) {
            for (gap, exact) in gaps.iter_mut().zip(&exact) {
                *gap = exact / *gap;
            }
        }
    }

    #[inline(always)]
    fn gap(&self, pole: f64, origin: f64) -> f64 {
        (pole - origin) * if self.are_roots { pole + origin } else { 1.0 }
    }

    #[inline(always)]
    fn measure_from(&self, origin: usize, gaps: &mut [f64]) {
        let origin = self.poles[origin];
        for (gap, &pole) in gaps.iter_mut().zip(&self.poles) {
            *gap = self.gap(pole, origin);
        }
    }

    /// The branches below and above `x`.
    #[inline(always)]
    fn branches<V: Register<Lane = f64>>(&self, zero: V, gaps: &[f64], x: f64) -> [Branch; 2] {
        let (mut sums, mut slopes) = ([zero; 2], [zero; 2]);
        for first in (0..gaps.len()).step_by(V::LEN) {
            let (z, gap) = (load(zero, &self.z, first), load(zero, gaps, first) - zero.splat(x));
            let (ratio, is_below) = (z / gap, gap.below(0.0));
            for (k, ratio) in [ratio.only(is_below), ratio.only(!is_below)].into_iter().enumerate() {
                (sums[k], slopes[k]) = (ratio.mul_add(z, sums[k]), ratio.mul_add(ratio, slopes[k]));
            }
        }
        [
            Branch { sum: sums[0].total(), slope: slopes[0].total() },
            Branch { sum: sums[1].total(), slope: slopes[1].total() },
        ]
    }

    /// The root between two poles, or above the last. Returns the nearer pole and the root's distance from it, and leaves
    /// the distances of all the poles from it in `gaps`.
    #[inline(always)]
    fn root<V: Register<Lane = f64>>(
        &self,
        zero: V,
        below: usize,
        above: Option<usize>,
        gaps: &mut [f64],
    ) -> (usize, f64) {
        self.measure_from(below, gaps);
        let (mut origin, mut other) =
            (below, above.map_or_else(|| 2.0 * dot(&self.z, &self.z), |above| gaps[above]));
        let mut x = other / 2.0;
        let mut branches = self.branches(zero, gaps, x);
        if let Some(above) = above.filter(|_| 1.0 + branches[0].sum + branches[1].sum < 0.0) {
            self.measure_from(above, gaps);
            (origin, other, x) = (above, -other, -x);
        }
        // The sizes between which the root lies.
        let (mut least, mut most) = (1e-100, other.abs());
        for step in 0..FREE_STEPS + 2 * u64::BITS as usize {
            let [near, far] = if origin == below { branches } else { [branches[1], branches[0]] };
            let value = 1.0 + near.sum + far.sum;
            if value.abs() <= 2.0 * self.epsilon * (1.0 + near.sum.abs() + far.sum.abs()) {
                break;
            }
            *(if (value < 0.0) == (x > 0.0) { &mut least } else { &mut most }) = x.abs();
            let mut size = next_estimate(x, value, other, [near.slope, far.slope]) * other.signum();
            if !(least < size && size < most) || step >= FREE_STEPS && step % 2 == 0 {
                size = f64::from_bits(least.to_bits().midpoint(most.to_bits()));
            }
            x = size.copysign(other);
            branches = self.branches(zero, gaps, x);
        }
        (origin, x)
    }
}

/// The root of the function with just two poles, at 0 and at `other`, that has the same value and slopes at `x` (Li, 1994).
#[inline(always)]
fn next_estimate(x: f64, value: f64, other: f64, [near_slope, far_slope]: [f64; 2]) -> f64 {
    let rest = other - x;
    let (near, far) = (x * x * near_slope, rest * rest * far_slope);
    let constant = value + x * near_slope - rest * far_slope;
    let common = constant * other + far;
    let root = ((common - near) * (common - near) + 4.0 * near * far).sqrt();
    if common + near > 0.0 {
        2.0 * near * other / (common + near + root)
    } else {
        (common + near - root) / (2.0 * constant)
    }
}
