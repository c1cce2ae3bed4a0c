//! The statistics as formulas, for their derivatives and for backends that have no kernel for them.

use super::{Array, FusedOp, Primitives, ReduceOp, SortOrder, Statistic, Term, UnaryOp};
use crate::dtype::{DType, Scalar};
use crate::error::Result;
use crate::storage::AxisSet;

/// [`FusedOp::Statistic`] from other primitives. No gradient may flow through it.
pub fn compose<B: Primitives>(of: Statistic, axes: AxisSet, x: &Array<B>) -> Result<Array<B>> {
    let (output, x) = (Statistic::output(x.dtype), &x.clone().cast(x.dtype.widened())?);
    let result = match of {
        Statistic::Mean => mean(x, axes)?,
        Statistic::Var { ddof } => {
            let [squares, scale] = scaled_squares(half_deviations(x, axes)?, axes)?;
            Term::new(squares)
                / (degrees_of_freedom(x, axes, ddof) / 4.0)
                / Term::of(&scale)
                / Term::new(scale)
        }
        Statistic::Std { ddof } => {
            let [squares, scale] = scaled_squares(half_deviations(x, axes)?, axes)?;
            (Term::new(squares) / (degrees_of_freedom(x, axes, ddof) / 4.0)).unary(UnaryOp::Sqrt)
                / Term::new(scale)
        }
        Statistic::Norm => {
            let [squares, scale] = scaled_squares(x.clone(), axes)?;
            Term::new(squares).unary(UnaryOp::Sqrt) / Term::new(scale)
        }
        Statistic::LogSumExp => {
            let top = x.reduce(ReduceOp::Max, axes)?;
            let is_less = Term::of(x).less(Term::of(&top)).0?;
            let terms = (Term::of(x) - Term::of(&top)).unary(UnaryOp::Exp);
            let rest = terms.if_else(Term::of(&is_less), 0.0).sum(axes);
            let ties = Term(is_less.cast(x.dtype)).taken_from(1.0).sum(axes);
            (rest + (ties - 1.0)).unary(UnaryOp::Ln1p) + Term::new(top)
        }
    };
    result.0?.cast(output)
}

/// [`Primitives::quantile`] from other primitives, by the formulas of `math::statistics::interpolate`.
pub fn quantile<B: Primitives>(x: &Array<B>, q: f64) -> Result<Array<B>> {
    let (last, len) = (x.rank() - 1, x.dims()[x.rank() - 1]);
    let (order, place) = (B::argsort(x, last, SortOrder::Ascending, len)?, q * (len - 1) as f64);
    let ranked = |rank: usize| B::gather(x, last, &order.clone().narrow(last, rank, 1))?.cast(DType::F64);
    let (low, high, top, share) =
        (ranked(place as usize)?, ranked(place.ceil() as usize)?, ranked(len - 1)?, place.fract());
    let found = if share == 0.0 {
        Term::of(&low)
    } else {
        let gap = || Term::of(&high) - Term::of(&low);
        let near = if share < 0.5 {
            Term::of(&low) + gap() * share
        } else {
            Term::of(&high) - gap() * (1.0 - share)
        };
        near.if_else(gap().unary(UnaryOp::IsFinite), Term::of(&low) * (1.0 - share) + Term::of(&high) * share)
    };
    // Of equal neighbours the first takes the whole gradient. NaN sorts last.
    let found = found.unless(Term::of(&low).equal(Term::of(&high)), Term::of(&low));
    found.unless(Term::of(&top).unary(UnaryOp::IsNan), Term::new(top)).0?.cast(Statistic::output(x.dtype))
}

pub fn degrees_of_freedom<B: Primitives>(x: &Array<B>, axes: AxisSet, ddof: usize) -> f64 {
    axes.len_in(x.dims()).saturating_sub(ddof) as f64
}

/// Where the sum overflows, takes that of the elements shrunk by a power of two.
fn mean<B: Primitives>(x: &Array<B>, axes: AxisSet) -> Result<Term<B>> {
    let (quick, factor) = (x.mean(axes)?, 2f64.powi(-40));
    let shrunk = (Term::of(x) * factor).mean(axes) / factor;
    Ok(Term::of(&quick).if_else(Term::new(quick).unary(UnaryOp::IsFinite), shrunk))
}

/// Half of each element's distance from the mean, which cannot overflow.
pub fn half_deviations<B: Primitives>(x: &Array<B>, axes: AxisSet) -> Result<Array<B>> {
    let mut centred = (Term::of(x) * 0.5).0?;
    // The second round takes away the rounding error of the first mean.
    for _ in 0..2 {
        let mean = Array::fused(FusedOp::Statistic(Statistic::Mean, axes), &[&centred]);
        centred = (Term::new(centred) - Term(mean)).0?;
    }
    Ok(centred)
}

/// The sum of the squares of the elements times a scale; and that scale, a power of two which keeps them in range.
fn scaled_squares<B: Primitives>(x: Array<B>, axes: AxisSet) -> Result<[Array<B>; 2]> {
    let scale = rescaling(&x.clone().unary(UnaryOp::Abs)?.reduce(ReduceOp::Max, axes)?)?;
    Ok([(Term::new(x) * Term::of(&scale)).square().sum(axes).0?, scale])
}

/// For each size, a power of two that brings its square well within range. That of an ordinary size is 1.
pub fn rescaling<B: Primitives>(sizes: &Array<B>) -> Result<Array<B>> {
    let (limit, shift) = if sizes.dtype == DType::F64 { (400, 700) } else { (40, 90) };
    let power = |exponent| Term(sizes.scalar(Scalar::Float(2f64.powi(exponent))));
    let if_small = power(shift).if_else(Term::of(sizes).less(power(-limit)), 1.0);
    power(-shift).if_else(power(limit).less(Term::of(sizes)), if_small).0
}
