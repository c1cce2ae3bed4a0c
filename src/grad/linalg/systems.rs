//! The rules of the ops on square matrices. `g` is the gradient of the result, and `x` a solution.

use super::matrices::{identity, is_diagonal, of, sides, undefined_where};
use crate::backend::linalg::Triangular::{self, Lower, UnitLower, Upper};
use crate::backend::{Array, Backend, FusedOp, LinalgOp, ReduceOp, SortOrder, Term, UnaryOp};
use crate::error::Result;
use crate::grad::graph::Step;
use crate::storage::AxisSet;

pub(super) fn det<B: Backend>(g: Array<B>, a: &Array<B>) -> Result<Array<B>> {
    Term(Array::fused(FusedOp::Cofactors, &[a])).conj().times(Term::new(g)).0
}

pub(super) fn slogdet<B: Backend>(
    [by_sign, by_ln]: [Option<Array<B>>; 2],
    a: &Array<B>,
    sign: &Array<B>,
) -> Result<Array<B>> {
    // The logarithm of the determinant has the angle of the sign as its imaginary part.
    let mut g = Term(by_ln.map_or_else(|| sign.zeros(sign.dims()), Ok)).without_imaginary();
    if let Some(by_sign) = by_sign {
        g = g + (Term::new(by_sign) * of(sign).conj()).without_real();
    }
    let is_singular = || of(sign).equal(0.0);
    let inverse = of(a).unless(is_singular(), identity(a)).apply(LinalgOp::Inv);
    undefined_where(inverse.adjoint().unless(is_singular(), 1.0).times(g), is_singular())
}

pub(super) fn inv<B: Backend>(g: Array<B>, inverse: &Array<B>) -> Result<Array<B>> {
    (-of(inverse).adjoint().matmul(Term::new(g)).matmul(of(inverse).adjoint())).0
}

/// The gradient by the whole matrix of a system, from that by its right-hand side.
fn by_matrix<B: Backend>(by_b: &Array<B>, x: Term<B>) -> Term<B> {
    (-of(by_b)).matmul(x.adjoint())
}

pub(super) fn solve<B: Backend>(step: &mut Step<'_, B>, a: &Array<B>, x: &Array<B>) -> Result<()> {
    let by_b = of(a).adjoint().solve(LinalgOp::Solve, Term::new(step.gradient())).0?;
    step.add_with(0, || by_matrix(&by_b, of(x)).0)?;
    step.add(1, by_b)
}

pub(super) fn solve_triangular<B: Backend>(
    step: &mut Step<'_, B>,
    part: Triangular,
    a: &Array<B>,
    x: &Array<B>,
) -> Result<()> {
    let by_b = of(a).solve_adjoint(part, Term::new(step.gradient())).0?;
    step.add_with(0, || by_matrix(&by_b, of(x)).part(part).0)?;
    step.add(1, by_b)
}

/// Puts rows that are in the order of an LU factorisation back where they came from.
fn unpermute<B: Backend>(rows: Array<B>, order: &Array<B>) -> Result<Array<B>> {
    let (axis, order) = (rows.rank() - 2, Term::new(B::detach(order.clone())).re().transpose().0?);
    let places = B::argsort(&order, axis, SortOrder::Ascending, sides(&rows)[0])?;
    B::gather(&rows, axis, &places.broadcast(rows.dims())?)
}

pub(super) fn lu<B: Backend>(g: Array<B>, factors: &Array<B>, order: &Array<B>) -> Result<Array<B>> {
    let (lower, upper) = (of(factors).part(UnitLower) + identity(factors), of(factors).part(Upper));
    let inner = lower.adjoint().matmul(of(&g).part(UnitLower)).part(UnitLower)
        + of(&g).part(Upper).matmul(upper.adjoint()).part(Upper);
    let left = of(factors).solve_adjoint(UnitLower, inner);
    unpermute(of(factors).solve_part(Upper, left.adjoint()).adjoint().0?, order)
}

pub(super) fn solve_lu<B: Backend>(
    step: &mut Step<'_, B>,
    factors: &Array<B>,
    order: &Array<B>,
    x: &Array<B>,
) -> Result<()> {
    let halfway = of(factors).solve_adjoint(Upper, Term::new(step.gradient())).0?;
    let by_rows = of(factors).solve_adjoint(UnitLower, of(&halfway)).0?;
    step.add_with(0, || {
        let by_lower = by_matrix(&by_rows, of(factors).part(Upper).matmul(of(x))).part(UnitLower);
        (by_lower + by_matrix(&halfway, of(x)).part(Upper)).0
    })?;
    step.add_with(1, || unpermute(by_rows, order))
}

/// Murray's formula (2016), made Hermitian.
pub(super) fn cholesky<B: Backend>(g: Array<B>, lower: &Array<B>) -> Result<Array<B>> {
    let inner = of(lower).adjoint().matmul(Term::new(g).part(Lower)).part(Lower).0?;
    let symmetric = of(&inner).if_else(is_diagonal(lower), of(&inner) + of(&inner).adjoint()) * 0.5;
    let both = of(lower).solve_adjoint(Lower, of(lower).solve_adjoint(Lower, symmetric).adjoint()).0?;
    ((of(&both) + of(&both).adjoint()) * 0.5).0
}

pub(super) fn solve_cholesky<B: Backend>(
    step: &mut Step<'_, B>,
    lower: &Array<B>,
    x: &Array<B>,
) -> Result<()> {
    let by_b = of(lower).solve(LinalgOp::SolveCholesky, Term::new(step.gradient())).0?;
    step.add_with(0, || {
        let upper = of(lower).part(Lower).adjoint().0?;
        let term = |one, other| by_matrix(one, of(&upper).matmul(of(other)));
        (term(&by_b, x) + term(x, &by_b)).part(Lower).0
    })?;
    step.add(1, by_b)
}

/// The derivative of a function of a matrix in the direction `G` is the corner of the same function of
/// `[[A, G], [0, A]]`. It is linear in `G`, which is scaled down so that it does not add to the size of that matrix.
pub(super) fn function<B: Backend>(op: LinalgOp, g: Array<B>, a: &Array<B>) -> Result<Array<B>> {
    let (n, both) = (sides(a)[0], AxisSet::one(a.rank() - 2).with(a.rank() - 1));
    let size = B::detach(g.clone()).unary(UnaryOp::Abs)?.reduce(ReduceOp::Max, both)?;
    let scale = of(&size).unless(of(&size).at_most(1.0), 1.0).like(a).0?;
    let top = of(a).adjoint().join(Term::new(g) / of(&scale));
    let bottom = Term(a.zeros(a.dims())).join(of(a).adjoint());
    (top.transpose().join(bottom.transpose()).transpose().apply(op).rows(0, n).columns(n, n) * of(&scale)).0
}
