//! Terms that are batches of matrices, with the same leading axes.

use crate::backend::linalg::Triangular;
use crate::backend::{Array, Backend, FusedOp, LinalgOp, Term, Triangle};
use crate::dtype::{Comparison, Scalar};
use crate::error::Result;

pub(super) fn of<B: Backend>(x: &Array<B>) -> Term<B> {
    Term::of(x)
}

/// The rows and the columns.
pub(super) fn sides<B: Backend>(x: &Array<B>) -> [usize; 2] {
    [x.dims()[x.rank() - 2], x.dims()[x.rank() - 1]]
}

/// A square mask, as wide as `x`, that holds on its diagonal.
pub(super) fn is_diagonal<B: Backend>(x: &Array<B>) -> Term<B> {
    Term(x.positions(sides(x)[1]).and_then(|k| k.clone().unsqueeze(1).compare(Comparison::Equal, k)))
}

pub(super) fn identity<B: Backend>(x: &Array<B>) -> Term<B> {
    Term(is_diagonal(x).0.and_then(|mask| mask.cast(x.dtype)))
}

/// A gradient, made NaN for the matrices that have none, except where it is zero because the loss does not use them.
pub(super) fn undefined_where<B: Backend>(gradient: Term<B>, mask: Term<B>) -> Result<Array<B>> {
    let gradient = gradient.0?;
    let one = Term(gradient.scalar(Scalar::Signed(1)));
    Term::new(gradient).times(one.unless(mask, f64::NAN)).0
}

impl<B: Backend> Term<B> {
    pub(super) fn transpose(self) -> Self {
        self.then(|x| Ok(x.transpose()))
    }

    /// The conjugate transpose.
    pub(super) fn adjoint(self) -> Self {
        self.conj().transpose()
    }

    pub(super) fn matmul(self, other: Self) -> Self {
        self.then(|x| B::matmul(&x, &other.0?))
    }

    pub(super) fn triangle(self, triangle: Triangle) -> Self {
        self.then(|x| B::triangle(&x, triangle))
    }

    /// The part that a triangular system reads.
    pub(super) fn part(self, part: Triangular) -> Self {
        let offset = isize::from(part.is_unit());
        self.triangle(if part.is_lower() { Triangle::Lower(-offset) } else { Triangle::Upper(offset) })
    }

    pub(super) fn rows(self, start: usize, len: usize) -> Self {
        self.transpose().columns(start, len).transpose()
    }

    pub(super) fn columns(self, start: usize, len: usize) -> Self {
        self.then(|x| Ok(x.clone().narrow(x.rank() - 1, start, len)))
    }

    /// These columns, and then those of `other`.
    pub(super) fn join(self, other: Self) -> Self {
        self.then(|x| B::concat(&[x.clone(), other.0?], x.rank() - 1))
    }

    pub(super) fn apply(self, op: LinalgOp) -> Self {
        self.then(|x| Array::fused(FusedOp::Linalg(op), &[&x]))
    }

    pub(super) fn solve(self, op: LinalgOp, b: Self) -> Self {
        self.then(|x| Array::fused(FusedOp::Linalg(op), &[&x, &b.0?]))
    }

    /// Solves with a part of this matrix.
    pub(super) fn solve_part(self, part: Triangular, b: Self) -> Self {
        self.solve(LinalgOp::SolveTriangular(part), b)
    }

    /// Solves with the adjoint of a part of this matrix.
    pub(super) fn solve_adjoint(self, part: Triangular, b: Self) -> Self {
        let mirrored = match part {
            Triangular::Lower => Triangular::Upper,
            Triangular::Upper => Triangular::Lower,
            Triangular::UnitLower => Triangular::UnitUpper,
            Triangular::UnitUpper => Triangular::UnitLower,
        };
        self.adjoint().solve_part(mirrored, b)
    }
}
