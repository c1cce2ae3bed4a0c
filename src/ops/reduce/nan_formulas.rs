//! What the reductions that skip NaN compute, on arrays and on the lanes of fixed tensors.

use super::quantiles::{Nans, merged, quantiles};
use crate::backend::{Array, Backend, Cpu, FusedOp, ReduceOp, Statistic, Term, UnaryOp};
use crate::cpu::order::quantile::{has_long_floats, of_long_floats};
use crate::cpu::reduce::nan_extremes;
use crate::dtype::{Element, Float, Scalar};
use crate::error::Result;
use crate::storage::{AxisSet, Stack};
use crate::tensor::lane::{self, Formula, Lane};
use crate::tensor::statistics;

/// The position that is given for a lane of NaNs, which the methods then refuse.
pub(super) const NOWHERE: i64 = -1;

#[derive(Clone, Copy)]
pub enum SkippingNan {
    Primitive(ReduceOp),
    Mean,
    Var { ddof: usize },
    Std { ddof: usize },
    Quantile(f64),
}

impl SkippingNan {
    /// Leaves the axes at length 1. `x` is not empty.
    pub(super) fn run<B: Backend>(self, x: Array<B>, axes: AxisSet) -> Result<Array<B>> {
        let kept = axes.collapse(x.dims());
        match self {
            Self::Primitive(op @ (ReduceOp::Max | ReduceOp::Min)) => extreme(op, &x, axes),
            Self::Primitive(op @ (ReduceOp::ArgMax | ReduceOp::ArgMin)) => {
                let best =
                    extreme(if op == ReduceOp::ArgMax { ReduceOp::Max } else { ReduceOp::Min }, &x, axes)?;
                let ties = merged(Term::new(x).equal(Term::of(&best)).0?, axes)?;
                let first = ties.reduce(ReduceOp::ArgMax, AxisSet::one(ties.rank() - 1))?.reshape(&kept)?;
                Term::new(first).unless(Term::new(best).unary(UnaryOp::IsNan), Scalar::Signed(NOWHERE)).0
            }
            Self::Primitive(op) => {
                Gaps::of(x, axes)?.filled(f64::from(op == ReduceOp::Prod)).0?.reduce(op, axes)
            }
            Self::Mean => Gaps::of(x, axes)?.mean().0,
            Self::Var { ddof } => Gaps::of(x, axes)?.spread(Statistic::Var { ddof: 0 }, ddof),
            Self::Std { ddof } => Gaps::of(x, axes)?.spread(Statistic::Std { ddof: 0 }, ddof),
            Self::Quantile(q) => {
                let lanes = merged(x, axes)?;
                let found = match lanes.clone().downcast::<Cpu>().filter(has_long_floats) {
                    Some(host) => lanes.constant(of_long_floats(&host, q, true)?)?,
                    None => quantiles(lanes, &[q], Nans::Skip)?,
                };
                found.reshape(&kept)
            }
        }
    }
}

fn extreme<B: Backend>(op: ReduceOp, x: &Array<B>, axes: AxisSet) -> Result<Array<B>> {
    let is_max = op == ReduceOp::Max;
    if let Some(host) = x.clone().downcast::<Cpu>() {
        let kernel = if is_max { nan_extremes::extreme::<true> } else { nan_extremes::extreme::<false> };
        return x.constant(kernel(&host, axes)?);
    }
    let gaps = Gaps::of(x.clone(), axes)?;
    let best = gaps.filled(if is_max { f64::NEG_INFINITY } else { f64::INFINITY }).0?.reduce(op, axes);
    Term(best).unless(Term(gaps.is_nan.reduce(ReduceOp::All, axes)), f64::NAN).0
}

/// An operand in its working dtype, and where it has NaN.
struct Gaps<B: Backend> {
    x: Array<B>,
    is_nan: Array<B>,
    axes: AxisSet,
}

impl<B: Backend> Gaps<B> {
    fn of(x: Array<B>, axes: AxisSet) -> Result<Self> {
        let x = Term::new(x).0?;
        Ok(Self { is_nan: x.clone().unary(UnaryOp::IsNan)?, x, axes })
    }

    fn filled(&self, value: f64) -> Term<B> {
        Term::of(&self.x).unless(Term::of(&self.is_nan), value)
    }

    fn len(&self) -> f64 {
        self.axes.len_in(self.x.dims()) as f64
    }

    /// How many elements of each lane are numbers, less `ddof`.
    fn count(&self, ddof: usize) -> Result<Array<B>> {
        let total =
            self.x.constant(Array::from_element(self.len() as i64 - ddof.min(self.x.len()) as i64))?;
        (Term::new(total) - Term::of(&self.is_nan).sum(self.axes)).0?.cast(self.x.dtype)
    }

    fn mean(&self) -> Term<B> {
        let mean = || -> Result<Array<B>> {
            let (filled, count) = (self.filled(0.0).0?, self.count(0)?);
            let quick = (Term::of(&filled).sum(self.axes) / Term::of(&count)).0?;
            let is_finite = quick.clone().unary(UnaryOp::IsFinite)?;
            if B::HOST.is_some() && is_finite.to_cpu()?.elements().all(|&is_finite: &bool| is_finite) {
                return Ok(quick);
            }
            // A sum may overflow where the mean does not.
            let diluted = Term(Array::fused(FusedOp::Statistic(Statistic::Mean, self.axes), &[&filled]));
            Term::new(quick).if_else(Term::new(is_finite), diluted / (Term::new(count) / self.len())).0
        };
        Term(mean())
    }

    /// In a lane whose gaps are filled with its mean, they add nothing to the squared deviations.
    fn spread(&self, of: Statistic, ddof: usize) -> Result<Array<B>> {
        let filled = Term::of(&self.x).unless(Term::of(&self.is_nan), self.mean()).0?;
        let freedom = self.count(ddof)?;
        let share = (Term::of(&freedom) / self.len()).unless(Term::of(&freedom).at_most(0.0), f64::NAN);
        let share = if let Statistic::Std { .. } = of { share.unary(UnaryOp::Sqrt) } else { share };
        (Term(Array::fused(FusedOp::Statistic(of, self.axes), &[&filled])) / share).0
    }
}

/// `formula` of the numbers in a lane, if there are at least `least`; or else NaN.
fn of_numbers<T: Element, A>(lane: &Lane<'_, T>, least: usize, formula: Formula<T, A, T>, argument: A) -> T {
    let (stack, mut len) = (&mut Stack::<T>::new(), 0);
    let numbers = stack.zeros(lane.len());
    // Only NaN differs from itself.
    for x in lane.iter().filter(|x| T::eq(x, x)) {
        (numbers[len], len) = (x.clone(), len + 1);
    }
    if len < least {
        T::from_scalar(Scalar::Complex(f64::NAN, f64::NAN))
    } else {
        formula(&Lane::new(&numbers[..len], 0, 1, len), argument)
    }
}

pub(super) fn sum<T: Element>(lane: &Lane<'_, T>, (): ()) -> T {
    of_numbers(lane, 0, lane::sum, ())
}

pub(super) fn prod<T: Element>(lane: &Lane<'_, T>, (): ()) -> T {
    of_numbers(lane, 0, lane::prod, ())
}

pub(super) fn mean<T: Element>(lane: &Lane<'_, T>, (): ()) -> T {
    of_numbers(lane, 1, statistics::mean, ())
}

pub(super) fn var<T: Element>(lane: &Lane<'_, T>, (ddof,): (usize,)) -> T {
    of_numbers(lane, ddof.saturating_add(1), statistics::var, (ddof,))
}

pub(super) fn std<T: Element>(lane: &Lane<'_, T>, (ddof,): (usize,)) -> T {
    of_numbers(lane, ddof.saturating_add(1), statistics::std, (ddof,))
}

pub(super) fn median<T: Element>(lane: &Lane<'_, T>, (): ()) -> T {
    quantile(lane, (0.5,))
}

pub(super) fn quantile<T: Element>(lane: &Lane<'_, T>, q: (f64,)) -> T {
    of_numbers(lane, 1, statistics::quantile, q)
}

pub(super) fn best<const MAX: bool, T: Float>(lane: &Lane<'_, T>, (): ()) -> T {
    lane.iter().fold(T::nan(), |best, &x| if MAX { best.max(x) } else { best.min(x) })
}

pub(super) fn position<const MAX: bool, T: Float>(lane: &Lane<'_, T>, (): ()) -> i64 {
    let best = best::<MAX, T>(lane, ());
    lane.iter().position(|&x| x == best).map_or(NOWHERE, |position| position as i64)
}
