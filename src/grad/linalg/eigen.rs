//! The rule of the eigenvalues and eigenvectors of any square matrix.

use super::matrices::{is_diagonal, of};
use crate::backend::{Array, Backend, LinalgOp, Term};
use crate::error::Result;
use crate::grad::graph::Step;
use crate::storage::AxisSet;

/// The vectors have length 1. Their phases are arbitrary, so the loss is taken not to depend on them.
pub(super) fn eig<B: Backend>(step: &mut Step<'_, B>, [values, v]: [&Array<B>; 2]) -> Result<Array<B>> {
    let by_values = step.gradient_of(0).map_or_else(|| values.zeros(values.dims()), Ok);
    let mut turns = Term(v.zeros(v.dims()));
    if let Some(g) = step.gradient_of(1) {
        // What would only stretch a vector does not count.
        let stretch = (of(v).conj() * of(&g)).sum(AxisSet::one(v.rank() - 2)).without_imaginary();
        let gaps = (of(values).conj() - of(values).adjoint()).unless(is_diagonal(v), 1.0);
        turns = of(v).adjoint().matmul(Term::new(g) - of(v) * stretch).over(gaps);
    }
    let inner = Term(by_values).if_else(is_diagonal(v), turns);
    of(v).adjoint().solve(LinalgOp::Solve, inner.matmul(of(v).adjoint())).0
}
