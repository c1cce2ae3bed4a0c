//! The loops over a tile, down its columns. Each slice is whole lines of `width`, a multiple of any register's lanes.

use crate::cpu::machine::isa::{dispatch, is_fallback};
use crate::math::{Isa, Lane, Native, Register, Vector, exp_of_nonpositive};

/// Where a running maximum starts. It is finite, so that a column of nothing but `-inf` gives zeros and not NaN.
pub(super) fn least<T: Lane>() -> T {
    T::narrow(if T::DOUBLE { f64::MIN } else { f32::MIN.into() })
}

/// `1 / total`, or zero for a row that saw nothing.
#[inline(always)]
pub(super) fn reciprocal<T: Lane>(total: T) -> T {
    if total == T::default() { total } else { T::narrow(1.0) / total }
}

/// The state of an online softmax, for each column.
pub(super) struct Running<'a, T> {
    pub(super) greatest: &'a mut [T],
    /// The sum of `exp(score - greatest)`.
    pub(super) totals: &'a mut [T],
}

impl<T: Lane> Running<'_, T> {
    /// Takes in more scores, and turns them into `exp(score - greatest)`. Rescales `sums`, which were weighted under the
    /// old maxima.
    pub(super) fn update(&mut self, scores: &mut [T], sums: &mut [T]) {
        dispatch!(isa => self.update_on(isa, scores, sums));
    }

    #[inline(always)]
    fn update_on<I: Isa>(&mut self, isa: I, scores: &mut [T], sums: &mut [T]) {
        let (lanes, width, mut first) = (Native::<T, I>::LEN, self.totals.len(), 0);
        while const { !is_fallback::<I>() } && first + 4 * lanes <= width {
            self.update_columns::<4, _>(isa, first, scores, sums);
            first += 4 * lanes;
        }
        while first < width {
            self.update_columns::<1, _>(isa, first, scores, sums);
            first += lanes;
        }
    }

    /// [`Self::update`], for `N` registers of columns from `first`.
    #[inline(always)]
    fn update_columns<const N: usize, I: Isa>(
        &mut self,
        isa: I,
        first: usize,
        scores: &mut [T],
        sums: &mut [T],
    ) {
        let (lanes, width) = (Native::<T, I>::LEN, self.totals.len());
        let (columns, zero) = (first..first + N * lanes, Native::<T, I>::filled(isa, T::default()));
        let (mut greatest, mut totals, mut factors) = ([zero; N], [zero; N], [zero; N]);
        for (k, register) in greatest.iter_mut().enumerate() {
            *register = Vector::load(isa, &self.greatest[first + k * lanes..][..lanes]);
        }
        let before = greatest;
        for line in scores.chunks_exact(width) {
            let line = &line[columns.clone()];
            for k in 0..N {
                greatest[k] = greatest[k].quick_max(Vector::load(isa, &line[k * lanes..][..lanes]));
            }
        }
        for line in scores.chunks_exact_mut(width) {
            let line = &mut line[columns.clone()];
            for k in 0..N {
                let slots = &mut line[k * lanes..][..lanes];
                let weights = exp_of_nonpositive(Native::<T, I>::load(isa, slots) - greatest[k]);
                weights.store(slots);
                totals[k] = totals[k] + weights;
            }
        }
        for k in 0..N {
            factors[k] = exp_of_nonpositive(before[k] - greatest[k]);
            greatest[k].store(&mut self.greatest[first + k * lanes..][..lanes]);
            let slots = &mut self.totals[first + k * lanes..][..lanes];
            Native::<T, I>::load(isa, slots).mul_add(factors[k], totals[k]).store(slots);
        }
        for line in sums.chunks_exact_mut(width) {
            let line = &mut line[columns.clone()];
            for k in 0..N {
                let slots = &mut line[k * lanes..][..lanes];
                (Native::<T, I>::load(isa, slots) * factors[k]).store(slots);
            }
        }
    }
}

/// Multiplies each column by its factor.
pub(super) fn scale_columns<T: Lane>(tile: &mut [T], factors: &[T]) {
    #[inline(always)]
    fn on<T: Lane, I: Isa>(isa: I, tile: &mut [T], factors: &[T]) {
        let lanes = Native::<T, I>::LEN;
        for line in tile.chunks_exact_mut(factors.len()) {
            for (slots, factors) in line.chunks_exact_mut(lanes).zip(factors.chunks_exact(lanes)) {
                (Native::<T, I>::load(isa, slots) * Native::<T, I>::load(isa, factors)).store(slots);
            }
        }
    }
    dispatch!(isa => on(isa, tile, factors));
}

/// Turns scores into weights, and the gradients by the weights into those by the scores. `columns` are what the backward
/// op is given about each row. Where a weight is zero, so is its gradient.
pub(super) fn backward<T: Lane>(scores: &mut [T], gradients: &mut [T], columns: [&[T]; 3]) {
    #[inline(always)]
    fn on<T: Lane, I: Isa>(isa: I, scores: &mut [T], gradients: &mut [T], columns: [&[T]; 3]) {
        let (lanes, width) = (Native::<T, I>::LEN, columns[0].len());
        let zero = Native::<T, I>::filled(isa, T::default());
        for (scores, gradients) in scores.chunks_exact_mut(width).zip(gradients.chunks_exact_mut(width)) {
            let slots = scores.chunks_exact_mut(lanes).zip(gradients.chunks_exact_mut(lanes));
            let totals = columns[0].chunks_exact(lanes).zip(columns[1].chunks_exact(lanes));
            for (((scores, gradients), (greatest, factors)), expected) in
                slots.zip(totals).zip(columns[2].chunks_exact(lanes))
            {
                let factors = Native::<T, I>::load(isa, factors);
                let gaps = Native::<T, I>::load(isa, scores) - Native::<T, I>::load(isa, greatest);
                let weights = (exp_of_nonpositive(gaps) * factors).only(!factors.le(zero));
                weights.store(scores);
                let excess = Native::<T, I>::load(isa, gradients) - Native::<T, I>::load(isa, expected);
                (excess * weights).only(!weights.le(zero)).store(gradients);
            }
        }
    }
    dispatch!(isa => on(isa, scores, gradients, columns));
}
