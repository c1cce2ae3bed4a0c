//! The gradients of the statistics. Where the elements have no spread, or all are `-inf`, the gradient is zero.

use crate::backend::statistics::{degrees_of_freedom, half_deviations, rescaling};
use crate::backend::{Array, Backend, FusedOp, ReduceOp, Statistic, Term, UnaryOp};
use crate::dtype::{BinaryOp, DType};
use crate::error::Result;
use crate::storage::AxisSet;

/// Takes the gradient `g` of `y`, which is a statistic of `x`, back to `x`.
pub fn backward<B: Backend>(of: Statistic, axes: AxisSet, [g, x, y]: [&Array<B>; 3]) -> Result<Array<B>> {
    let g = Term::of(g);
    // Dividing by infinity in place of zero makes every derivative zero at the kink, and changes none near it.
    let divisor = |y: &Array<B>| Term::of(y).unless(Term::of(y).equal(0.0), f64::INFINITY);
    match of {
        Statistic::Mean => mean_backward(g, x.dims(), axes),
        Statistic::Var { ddof } => {
            Term(half_deviations(x, axes)).times(g.over(degrees_of_freedom(x, axes, ddof) / 4.0)).0
        }
        Statistic::Std { ddof } => {
            let standardized = Term(half_deviations(x, axes)) / divisor(y);
            standardized.times(g.over(degrees_of_freedom(x, axes, ddof) / 2.0)).0
        }
        Statistic::Norm => {
            // The direction is in range even where the norm is not.
            let scaled = (Term::of(x) * Term(rescaling(y))).0?;
            let norm = Array::fused(FusedOp::Statistic(of, axes), &[&scaled])?;
            (Term::new(scaled) / divisor(&norm)).times(g).0
        }
        Statistic::LogSumExp => {
            // `exp(x - y)` would magnify the rounding error of a large `y`. Infinities share the gradient evenly.
            let most = if y.dtype == DType::F64 { f64::MAX } else { f32::MAX.into() };
            let x = Term::of(x).binary(BinaryOp::Minimum, most).0?;
            let top = Term(B::detach(x.clone()).reduce(ReduceOp::Max, axes)).binary(BinaryOp::Maximum, -most);
            let terms = (Term::new(x) - top).unary(UnaryOp::Exp).0?;
            let total = Term::of(&terms).sum(axes);
            Term::new(terms).times(g.over(total)).0
        }
    }
}

/// Needs only the operand's shape, so the operand need not be kept.
pub fn mean_backward<B: Backend>(g: Term<B>, dims: &[usize], axes: AxisSet) -> Result<Array<B>> {
    (g / axes.len_in(dims) as f64).0?.broadcast(dims)
}
