//! An array on the gradient backend: one on the backend beneath, and where it came from.

use super::complex::is_traced;
use super::graph::{Node, Origin, Rule, Source};
use crate::backend::{Array, Backend, Cpu};
use crate::error::Result;

/// The backend on which [`value_and_grad`](crate::value_and_grad) runs its closure: `B`, with a record of how
/// each tensor was made.
///
/// A function over `B: Backend` runs on it unchanged. A `Cpu` operand joins it as a constant, and
/// `x.to(p.backend())` makes a constant of a tensor on `B`, without a copy and keeping any outer gradient.
/// [`detach`](crate::Tensor::detach) makes one of a tensor that is already here; moving a tensor off this
/// backend leaves this level's gradient behind, and `to_cpu()` all of them.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// let (_, slope) = value_and_grad(&Tensor::scalar(3.0), |x: &Tensor<f64, (), Grad>| x * x);
/// assert_eq!(slope.item(), 6.0);
/// ```
#[derive(Clone, Debug)]
pub struct Grad<B: Backend = Cpu>(pub(super) B);

#[derive(Clone)]
pub struct Traced<B: Backend> {
    pub(super) buffer: B::Buffer,
    pub(super) source: Source<B>,
    pub(super) backend: Grad<B>,
    /// The length of the array in the buffer if `assign` wrote to it, and may well do so again; otherwise zero.
    pub(super) written_len: usize,
}

pub fn traced<B: Backend>(x: Array<B>, source: Source<B>) -> Array<Grad<B>> {
    let backend = Grad(x.backend().clone());
    Array {
        buffer: Traced { buffer: x.buffer, source, backend, written_len: 0 },
        dtype: x.dtype,
        layout: x.layout,
    }
}

pub fn constant<B: Backend>(x: Array<B>) -> Array<Grad<B>> {
    traced(x, None)
}

pub fn split<B: Backend>(x: Array<Grad<B>>) -> (Array<B>, Source<B>) {
    (Array { buffer: x.buffer.buffer, dtype: x.dtype, layout: x.layout }, x.buffer.source)
}

pub fn parts<B: Backend>(x: &Array<Grad<B>>) -> (Array<B>, Source<B>) {
    split(x.clone())
}

pub fn values<B: Backend>(x: &Array<Grad<B>>) -> Array<B> {
    Array { buffer: x.buffer.buffer.clone(), dtype: x.dtype, layout: x.layout.clone() }
}

/// As [`split`], for an operand that a rule may save. A small view of an array that is being written to is copied:
/// while the view lives, each write would copy the whole array, and every such copy would be kept.
pub fn savable<B: Backend>(x: Array<Grad<B>>) -> Result<(Array<B>, Source<B>)> {
    let (whole_len, (x, source)) = (x.buffer.written_len, split(x));
    if whole_len == 0 {
        return Ok((x, source));
    }
    let once = x.clone().first_along(B::repeated_axes(&x));
    Ok((if once.len() <= whole_len / 2 { B::copy(&once)?.broadcast(x.dims())? } else { x }, source))
}

/// Traces the only result of an op. Only floats and complex numbers are traced: a result of any other dtype does not
/// vary with small changes in its operands.
pub fn record<B: Backend>(
    y: Array<B>,
    operands: impl IntoIterator<Item = Source<B>>,
    rule: impl FnOnce(&Array<B>) -> Box<dyn Rule<B>>,
) -> Array<Grad<B>> {
    if !is_traced(y.dtype) {
        return constant(y);
    }
    let node = Node::op(std::slice::from_ref(&y), operands.into_iter().collect(), || rule(&y));
    traced(y, node.map(|node| Origin::new(node, 0)))
}
