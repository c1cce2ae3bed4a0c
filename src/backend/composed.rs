//! The parts of `layer_norm` and `rms_norm` as formulas, for their higher derivatives and for long rows on the GPU.

use smallvec::smallvec;

use super::{Array, Backend, Outputs, ReduceOp, Term, UnaryOp};
use crate::dtype::{BinaryOp, DType, Scalar};
use crate::error::Result;
use crate::storage::AxisSet;

/// Each row less its mean and times its scale; and that scale, `1 / sqrt(variance + eps)`.
pub fn standardized<B: Backend>(x: &Array<B>, eps: f64) -> Result<[Array<B>; 2]> {
    let last = AxisSet::one(x.rank() - 1);
    let greatest = |x: &Array<B>| B::detach(x.clone()).unary(UnaryOp::Abs)?.reduce(ReduceOp::Max, last);
    let most = if x.dtype == DType::F32 { f32::MAX.into() } else { f64::MAX };
    // Rows whose sum could overflow are shrunk, by a power of two.
    let factor = 2f64.powi(-34);
    let fits = Term(greatest(x)).less(most * factor);
    let shrink = Term(x.scalar(Scalar::Float(1.0))).if_else(fits, factor).0?;
    let shrunk = (Term::of(x) * Term::of(&shrink)).0?;
    // A first guess at the mean, exact for a constant row. The mean of what is left is its rounding error.
    let fixed = B::detach(shrunk.clone());
    let first = fixed.clone().narrow(x.rank() - 1, 0, 1);
    let guess = (Term::new(fixed) - Term::of(&first)).mean(last) + Term::new(first);
    let near = (Term::new(shrunk) - guess).0?;
    let centred = (Term::of(&near) - Term::of(&near).mean(last)).0?;
    // In this unit, neither the squares nor `eps` can overflow, and they cannot both underflow.
    let root_eps = (Term::of(&shrink) * eps.sqrt().min(most)).0?;
    let unit = greatest(&centred)?.binary(BinaryOp::Maximum, root_eps.clone())?;
    let centred = centred.binary(BinaryOp::Div, unit.clone())?;
    let eps = (Term::new(root_eps) / Term::of(&unit)).square();
    let scale = (Term::of(&centred).square().mean(last) + eps).unary(UnaryOp::Rsqrt).0?;
    let rows = centred.binary(BinaryOp::Mul, scale.clone())?;
    Ok([rows, (Term::new(shrink) / Term::new(unit) * Term::new(scale)).0?])
}

/// Takes a gradient by the rows that [`standardized`] gave back to its operand.
pub fn standardized_backward<B: Backend>(g: Term<B>, [rows, scale]: &[Array<B>; 2]) -> Term<B> {
    let (Ok(g), last) = (&g.0, AxisSet::one(rows.rank() - 1)) else { return g };
    let along_rows = Term::of(g).times(Term::of(rows)).mean(last).times(Term::of(rows));
    (Term::of(g) - Term::of(g).mean(last) - along_rows).times(Term::of(scale))
}

/// Each row times its scale; and that scale, `1 / sqrt(mean(x^2) + eps)`.
pub fn rms_scaled<B: Backend>(x: &Array<B>, eps: f64) -> Result<[Array<B>; 2]> {
    let last = AxisSet::one(x.rank() - 1);
    let root_eps = eps.sqrt().min(if x.dtype == DType::F32 { f32::MAX.into() } else { f64::MAX });
    // In this unit, neither the squares nor `eps` can overflow, and they cannot both underflow.
    let greatest = B::detach(x.clone()).unary(UnaryOp::Abs)?.reduce(ReduceOp::Max, last);
    let unit = Term(greatest).binary(BinaryOp::Maximum, root_eps).0?;
    let near = (Term::of(x) / Term::of(&unit)).0?;
    let eps = (Term(x.scalar(Scalar::Float(root_eps))) / Term::of(&unit)).square();
    let scale = (Term::of(&near).square().mean(last) + eps).unary(UnaryOp::Rsqrt).0?;
    Ok([near.binary(BinaryOp::Mul, scale.clone())?, scale.binary(BinaryOp::Div, unit)?])
}

/// The results of `FusedOp::RmsNormBackward`.
pub fn rms_backward<B: Backend>(eps: f64, [g, x, gain]: [&Array<B>; 3]) -> Result<Outputs<B>> {
    let ([rows, scale], last) = (rms_scaled(x, eps)?, x.rank() - 1);
    let scaled = Term::of(g).times(Term::of(gain)).0?;
    let along_rows = Term::of(&scaled).times(Term::of(&rows)).mean(AxisSet::one(last)).times(Term::of(&rows));
    let by_x = (Term::new(scaled) - along_rows).times(Term::new(scale)).0?;
    let by_gain = Term::of(g).times(Term::new(rows)).sum(AxisSet::all(last)).0?;
    Ok(smallvec![by_x, by_gain.reshape(gain.dims())?])
}
