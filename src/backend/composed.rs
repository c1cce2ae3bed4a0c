//! The default bodies of the primitives that a backend overrides only for speed.

use super::{Array, Primitives, ReduceOp, UnaryOp};
use crate::dtype::BinaryOp::{Add, Div, Mul, Sub};
use crate::dtype::Scalar;
use crate::error::Result;
use crate::storage::{AxisSet, Dims, Span};

pub fn concat<B: Primitives>(parts: &[Array<B>], axis: usize) -> Result<Array<B>> {
    let mut dims = Dims::from_slice(parts[0].dims());
    dims[axis] = parts.iter().map(|part| part.dims()[axis]).sum();
    let mut joined = parts[0].zeros(&dims)?;
    let mut start = 0;
    for part in parts {
        let len = part.dims()[axis];
        B::assign(&mut joined, &Span::new(start, len).along(axis, &dims), part)?;
        start += len;
    }
    Ok(joined)
}

/// `x` less its maximum along `axis`, which keeps `exp` in range and cancels out of the result.
fn shifted<B: Primitives>(x: &Array<B>, axis: usize) -> Result<Array<B>> {
    let top = B::detach(x.clone()).reduce(ReduceOp::Max, AxisSet::one(axis))?;
    x.clone().binary(Sub, top)
}

pub fn softmax<B: Primitives>(x: &Array<B>, axis: usize) -> Result<Array<B>> {
    let weights = shifted(x, axis)?.unary(UnaryOp::Exp)?;
    let total = weights.reduce(ReduceOp::Sum, AxisSet::one(axis))?;
    weights.binary(Div, total)
}

pub fn log_softmax<B: Primitives>(x: &Array<B>, axis: usize) -> Result<Array<B>> {
    let shifted = shifted(x, axis)?;
    let total = shifted.clone().unary(UnaryOp::Exp)?.reduce(ReduceOp::Sum, AxisSet::one(axis))?;
    shifted.binary(Sub, total.unary(UnaryOp::Ln)?)
}

pub fn layer_norm<B: Primitives>(
    x: &Array<B>,
    gain: &Array<B>,
    bias: &Array<B>,
    eps: f64,
) -> Result<Array<B>> {
    let last = AxisSet::one(x.rank() - 1);
    let centred = x.clone().binary(Sub, x.mean(last)?)?;
    let variance = centred.clone().unary(UnaryOp::Square)?.mean(last)?;
    let scale = variance.binary_scalar(Add, Scalar::Float(eps))?.unary(UnaryOp::Rsqrt)?;
    centred.binary(Mul, scale)?.binary(Mul, gain.clone())?.binary(Add, bias.clone())
}
