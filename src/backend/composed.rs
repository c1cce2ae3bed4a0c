//! The parts of `layer_norm` as formulas, for its higher derivatives and for long rows on the GPU.

use super::{Array, Backend, ReduceOp, Term, UnaryOp};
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
