//! The rule of the Fourier transforms. Each is linear, and its adjoint is the transform in the other direction.

use super::graph::Rule;
use super::rules::single;
use crate::backend::fourier::{FourierOp, Transform, table_along};
use crate::backend::{Array, Backend, FusedOp, Term};
use crate::error::Result;

pub fn rule<B: Backend>(op: FourierOp, _: &[&Array<B>], _: &[Array<B>]) -> Box<dyn Rule<B>> {
    let back =
        move |transform, g: Array<B>| Array::fused(FusedOp::Fourier(FourierOp { transform, ..op }), &[&g]);
    // `ToReal` counts each bin that has a mirror image twice, and `FromReal` gives it once.
    match op.transform {
        Transform::Forward => single(move |g| back(Transform::Backward, g)),
        Transform::Backward => single(move |g| back(Transform::Forward, g)),
        Transform::FromReal => single(move |g| back(Transform::ToReal, scale_mirrored(g, op, 0.5)?)),
        Transform::ToReal => single(move |g| scale_mirrored(back(Transform::FromReal, g)?, op, 2.0)),
    }
}

/// Multiplies every bin but those at zero and at half the sampling rate.
fn scale_mirrored<B: Backend>(bins: Array<B>, op: FourierOp, factor: f64) -> Result<Array<B>> {
    if bins.len() == 0 {
        return Ok(bins);
    }
    let weights = (0..).map(|k| if k == 0 || 2 * k == op.len { 1.0 } else { factor });
    let weights = bins.constant(table_along(op.axis, bins.dims(), weights)?.cast(bins.dtype)?);
    (Term::new(bins) * Term(weights)).0
}
