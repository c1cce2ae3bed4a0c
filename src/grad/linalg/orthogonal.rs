//! The rules of the decompositions that have orthogonal factors.

use super::matrices::{identity, is_diagonal, of, sides, undefined_where};
use crate::backend::linalg::Triangular::{Lower, UnitLower, Upper};
#[cfg(feature = "linalg")]
use crate::backend::linalg::{Form, Vectors};
use crate::backend::{Array, Backend, ReduceOp, Term};
#[cfg(feature = "linalg")]
use crate::backend::{FusedOp, LinalgOp};
#[cfg(feature = "linalg")]
use crate::dtype::DType;
use crate::error::Result;
use crate::grad::graph::Step;
use crate::storage::AxisSet;

/// The gradient of the first `count` columns of an orthogonal factor. The other columns are taken to turn no more than
/// they must to stay orthogonal to those, which is right for any loss that depends only on the space that they span.
fn thin_gradient<B: Backend>(g: Array<B>, q: &Array<B>, count: usize) -> Result<Array<B>> {
    let extra = sides(q)[1] - count;
    if extra == 0 {
        return Ok(g);
    }
    let turn = of(&g).columns(count, extra).adjoint().matmul(of(q).columns(0, count));
    (Term::new(g).columns(0, count) - of(q).columns(count, extra).matmul(turn)).0
}

fn gradient_or_zeros<B: Backend>(step: &mut Step<'_, B>, result: usize, y: &Array<B>) -> Result<Array<B>> {
    step.gradient_of(result).map_or_else(|| y.zeros(y.dims()), Ok)
}

pub(super) fn qr<B: Backend>(
    step: &mut Step<'_, B>,
    a: &Array<B>,
    [q, r]: [&Array<B>; 2],
) -> Result<Array<B>> {
    let [m, n] = sides(a);
    let k = m.min(n);
    let mut by_q = thin_gradient(gradient_or_zeros(step, 0, q)?, q, k)?;
    let by_r = Term(gradient_or_zeros(step, 1, r)).rows(0, k).part(Upper).0?;
    let (q, square) = (of(q).columns(0, k).0?, of(r).rows(0, k).columns(0, k).0?);
    // The columns of a wide matrix past its square only meet `q`.
    let by_rest = || of(&by_r).columns(k, n - k);
    if n > k {
        by_q = (Term::new(by_q) + of(a).columns(k, n - k).matmul(by_rest().adjoint())).0?;
    }
    let inner =
        (of(&square).matmul(of(&by_r).columns(0, k).adjoint()) - of(&by_q).adjoint().matmul(of(&q))).0?;
    let mut mirrored = of(&inner).part(Lower) + of(&inner).part(UnitLower).adjoint();
    if a.dtype.is_complex() {
        // The diagonal of `r` stays real.
        mirrored = mirrored.unless(is_diagonal(&inner), of(&inner).without_imaginary());
    }
    let numerator = Term::new(by_q) + of(&q).matmul(mirrored);
    let zeros = (of(&square).equal(0.0) & is_diagonal(&square)).0?;
    let is_singular = zeros.reduce(ReduceOp::Any, AxisSet::one(a.rank() - 2).with(a.rank() - 1))?;
    let regular = of(&square).unless(of(&is_singular), identity(&square));
    let by_square =
        undefined_where(regular.solve_part(Upper, numerator.adjoint()).adjoint(), Term::new(is_singular));
    if n > k { Term(by_square).join(of(&q).matmul(by_rest())).0 } else { by_square }
}

/// `x - adjoint(x)`.
#[cfg(feature = "linalg")]
fn skew<B: Backend>(x: Term<B>) -> Term<B> {
    Term(x.0.and_then(|x| (of(&x) - of(&x).adjoint()).0))
}

/// Divides element `[i, j]` of a skew matrix by `row[j] + sign * row[i]`. Zero over zero is zero, and
/// [`undefined_turns`] tells where that is no answer.
#[cfg(feature = "linalg")]
fn over_gaps<B: Backend>(x: Term<B>, row: &Array<B>, sign: f64) -> Term<B> {
    let gaps = of(row) + of(row).transpose() * sign;
    match (row.dtype.is_complex(), sign > 0.0) {
        // A complex diagonal holds changes of phase. One between two vectors counts, but not one that they share.
        (true, true) => x.over(gaps),
        (true, false) => x.unless(is_diagonal(row), 0.0).over(gaps.unless(is_diagonal(row), 1.0)),
        (false, _) => x.over(gaps.unless(is_diagonal(row), 1.0)),
    }
}

/// The pairs of equal values whose vectors the loss uses. Those are arbitrary, so the gradient cannot be found from them.
/// `by_values` is a row, and each of `by_vectors` has a column for each value.
#[cfg(feature = "linalg")]
fn undefined_turns<B: Backend>(
    values: &Array<B>,
    by_values: &Array<B>,
    by_vectors: &[&Array<B>],
) -> Result<Term<B>> {
    let mut is_told_apart = of(by_values).re().less(of(by_values).re().transpose());
    for g in by_vectors {
        let is_used =
            B::detach((*g).clone()).cast(DType::Bool)?.reduce(ReduceOp::Any, AxisSet::one(g.rank() - 2));
        is_told_apart = is_told_apart | Term(is_used);
    }
    let is_told_apart = is_told_apart.0?;
    let ties = of(values).equal(of(values).transpose()).unless(is_diagonal(values), 0.0);
    Ok(ties & (of(&is_told_apart) | of(&is_told_apart).transpose()))
}

#[cfg(feature = "linalg")]
pub(super) fn eigh<B: Backend>(
    step: &mut Step<'_, B>,
    a: &Array<B>,
    results: &[Array<B>],
) -> Result<Array<B>> {
    let v = match results {
        [_, v] => v.clone(),
        _ => B::fused_op(FusedOp::Linalg(LinalgOp::Eigh(Vectors::With)), &[a])?.swap_remove(1),
    };
    let by_values = Term(gradient_or_zeros(step, 0, &results[0])).without_imaginary().0?;
    let mut left = of(&v) * of(&by_values);
    if let Some(g) = results.get(1).and_then(|_| step.gradient_of(1)) {
        let turns = over_gaps(skew(of(&v).adjoint().matmul(of(&g))) * 0.5, &results[0], -1.0);
        left = left + of(&v).matmul(turns.unless(undefined_turns(&results[0], &by_values, &[&g])?, f64::NAN));
    }
    let whole = left.matmul(of(&v).adjoint()).0?;
    ((of(&whole) + of(&whole).adjoint()) * 0.5).0
}

/// Townsend's formula (2016), with no square of a singular value.
#[cfg(feature = "linalg")]
pub(super) fn svd<B: Backend>(
    step: &mut Step<'_, B>,
    a: &Array<B>,
    results: &[Array<B>],
) -> Result<Array<B>> {
    let has_vectors = results.len() == 3;
    let found = match has_vectors {
        true => results.iter().cloned().collect(),
        false => B::fused_op(FusedOp::Linalg(LinalgOp::Svd(Some(Form::Thin))), &[a])?,
    };
    let (s, k) = (&found[0], sides(&found[0])[1]);
    let factors = [found[1].clone(), of(&found[2]).adjoint().0?];
    let [u, v] = [of(&factors[0]).columns(0, k).0?, of(&factors[1]).columns(0, k).0?];
    let by_s = Term(gradient_or_zeros(step, 0, s)).without_imaginary().0?;
    let mut left = of(&u) * of(&by_s);
    let given = [1, 2].map(|result| has_vectors.then(|| step.gradient_of(result)).flatten());
    if given.iter().all(Option::is_none) {
        return left.matmul(of(&v).adjoint()).0;
    }
    let [by_u, by_vt] = given;
    let by_u = by_u.map_or_else(|| u.zeros(u.dims()), |g| thin_gradient(g, &factors[0], k))?;
    let by_v = by_vt
        .map_or_else(|| v.zeros(v.dims()), |g| thin_gradient(Term::new(g).adjoint().0?, &factors[1], k))?;
    let (in_u, in_v) = (of(&u).adjoint().matmul(of(&by_u)).0?, of(&v).adjoint().matmul(of(&by_v)).0?);
    let turns =
        over_gaps(skew(of(&in_u) + of(&in_v)), s, -1.0) + over_gaps(skew(of(&in_u) - of(&in_v)), s, 1.0);
    left = left + of(&u).matmul(turns.unless(undefined_turns(s, &by_s, &[&by_u, &by_v])?, f64::NAN) * 0.5);
    // The factor on the longer side can also leave the space that it spans.
    let outward = |g: Array<B>, basis, within| (Term::new(g) - of(basis).matmul(of(within))).over(of(s));
    if sides(&u)[0] > k {
        left = left + outward(by_u, &u, &in_u);
    }
    let whole = left.matmul(of(&v).adjoint());
    if sides(&v)[0] > k { whole + of(&u).matmul(outward(by_v, &v, &in_v).adjoint()) } else { whole }.0
}
