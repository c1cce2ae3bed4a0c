//! The rules of the pseudo-inverse and of least squares, at a constant rank (Golub and Pereyra, 1973).

use super::matrices::{of, sides};
use crate::backend::{Array, Backend, LinalgOp, Term};
use crate::error::Result;
use crate::grad::graph::Step;

/// The products are grouped so that none is a square of the longer side.
pub(super) fn pinv<B: Backend>(g: Array<B>, a: Array<B>, p: Array<B>) -> Result<Array<B>> {
    let [m, n] = sides(&a);
    if m < n {
        return pinv(g.transpose(), a.transpose(), p.transpose()).map(Array::transpose);
    }
    let inner = of(&p).matmul(of(&g).adjoint()).0?;
    let off_range = (of(&g).adjoint() - of(&a).matmul(of(&inner))).matmul(of(&p).matmul(of(&p).adjoint()));
    let rest = of(&inner) - of(&inner).matmul(of(&p).matmul(of(&a))) - of(&inner).adjoint();
    (off_range + of(&p).adjoint().matmul(rest)).0
}

pub(super) fn lstsq<B: Backend>(
    step: &mut Step<'_, B>,
    cutoff: f64,
    [a, b, x]: [&Array<B>; 3],
) -> Result<()> {
    let (g, p) = (step.gradient(), of(a).apply(LinalgOp::Pinv(cutoff)).0?);
    let by_b = of(&p).adjoint().matmul(of(&g)).0?;
    step.add_with(0, || {
        let by_residual = (of(b) - of(a).matmul(of(x))).matmul(of(&p).matmul(of(&by_b)).adjoint());
        let by_null_space = of(&p)
            .adjoint()
            .matmul(of(x))
            .matmul((Term::new(g) - of(a).adjoint().matmul(of(&by_b))).adjoint());
        (by_residual + by_null_space - of(&by_b).matmul(of(x).adjoint())).0
    })?;
    step.add(1, by_b)
}
