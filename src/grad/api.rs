//! Differentiating a function of a tensor, or of any container of tensors.

use std::any::TypeId;
use std::collections::HashMap;
use std::sync::Arc;

use super::backward::Gradients;
use super::graph::{Call, Node, Origin};
use super::traced::{Grad, constant, split, traced};
use crate::backend::{Array, Backend, Packed};
use crate::data::{Leaf, MapTensors, Path, Visitor, named, rebuild, same_backend};
use crate::dtype::{Element, Float, Scalar};
use crate::error::{Report, Result, attempt, ensure};
use crate::shape::{DynShape, Shape};
use crate::tensor::Tensor;

/// The shape of a loss: rank 0, or a `DynShape`, which is checked at run time.
#[diagnostic::on_unimplemented(
    message = "a loss must have rank 0, but this one has shape `{Self}`",
    label = "this closure returns more than one number",
    note = "end it with `sum()` or `mean()`"
)]
pub trait LossShape: Shape {}

#[diagnostic::do_not_recommend]
impl LossShape for () {}
#[diagnostic::do_not_recommend]
impl LossShape for DynShape {}

/// Returns `loss(params)` and its gradient, which has the very type of `params`.
///
/// `params` is a tensor, or a tuple, `Vec`, map or derived struct of them; a struct takes the backend as a
/// parameter, `Params<B: Backend = Cpu>`. The closure sees them on [`Grad`], so a function over `B: Backend` is
/// differentiated unchanged. Calls nest, for second derivatives.
///
/// A tensor that the loss does not depend on gets zeros, as does one of integers, `bool` or strings, a
/// [`Buffer`](crate::nn::Buffer) and a [`Quantized`](crate::Quantized) weight. At kinks and ties the gradient is PyTorch's; the
/// [manual](crate::manual::gradients) lists them. So is the gradient by a complex `a + bi`, which is `dL/da + i dL/db`: a
/// step against it lowers the loss.
///
/// # Panics
///
/// If a `DynShape` loss turns out not to have rank 0. [`try_value_and_grad`] returns that as an error.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// let (x, y) = (tensor![[1.0, 0.0], [1.0, 1.0]], tensor![1.0, 3.0]);
/// let w = tensor![0.0, 0.0];
/// let (loss, slope) = value_and_grad(&w, |w| (x.matmul(w) - &y).square().mean());
/// assert_eq!(loss.item(), 5.0);
/// assert_eq!(slope, tensor![-4.0, -3.0]);
/// ```
#[must_use]
#[track_caller]
pub fn value_and_grad<P: MapTensors<Backend = B>, B: Backend, T: Float, S: LossShape>(
    params: &P,
    loss: impl FnOnce(&P::On<Grad<B>>) -> Tensor<T, S, Grad<B>>,
) -> (Tensor<T, (), B>, P) {
    try_value_and_grad(params, loss).or_panic()
}

/// As [`value_and_grad`], but returns an error where that panics.
pub fn try_value_and_grad<P: MapTensors<Backend = B>, B: Backend, T: Float, S: LossShape>(
    params: &P,
    loss: impl FnOnce(&P::On<Grad<B>>) -> Tensor<T, S, Grad<B>>,
) -> Result<(Tensor<T, (), B>, P)> {
    let ((loss, ()), gradient) =
        try_value_and_grad_with(params, |p| (loss(p), ())).in_op("value_and_grad")?;
    Ok((loss, gradient))
}

/// As [`value_and_grad`], for a closure that returns `(loss, extra)`. It gives `((loss, extra), gradient)`.
///
/// `extra` is anything. A tensor in it keeps the record of how it was made, unless it is
/// [detached](Tensor::detach) or read with `to_cpu()`.
///
/// # Panics
///
/// As [`value_and_grad`] does. [`try_value_and_grad_with`] returns that as an error.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// let ((loss, squares), slope) = value_and_grad_with(&tensor![1.0, 2.0], |x| {
///     let squares = x.square();
///     (squares.sum(), squares.to_cpu())
/// });
/// assert_eq!((loss.item(), squares, slope), (5.0, tensor![1.0, 4.0], tensor![2.0, 4.0]));
/// ```
#[must_use]
#[track_caller]
pub fn value_and_grad_with<P: MapTensors<Backend = B>, B: Backend, T: Float, S: LossShape, Extra>(
    params: &P,
    loss: impl FnOnce(&P::On<Grad<B>>) -> (Tensor<T, S, Grad<B>>, Extra),
) -> ((Tensor<T, (), B>, Extra), P) {
    try_value_and_grad_with(params, loss).or_panic()
}

/// As [`value_and_grad_with`], but returns an error where that panics.
#[allow(clippy::type_complexity, reason = "an alias would hide the nesting that callers match on")]
pub fn try_value_and_grad_with<P: MapTensors<Backend = B>, B: Backend, T: Float, S: LossShape, Extra>(
    params: &P,
    loss: impl FnOnce(&P::On<Grad<B>>) -> (Tensor<T, S, Grad<B>>, Extra),
) -> Result<((Tensor<T, (), B>, Extra), P)> {
    attempt("value_and_grad_with", || {
        let mut tracer = Tracer { call: Arc::new(Call), nodes: HashMap::new() };
        let (loss, extra) = loss(&rebuild(params, &mut tracer)?);
        let (loss, source) = split(loss.into_array());
        ensure!(loss.rank() == 0, Shape, "a loss must have rank 0, but this one has shape {:?}", loss.dims());
        let found = Gradients::of([(source, loss.scalar(Scalar::Float(1.0))?)], &tracer.call)?;
        let gradient = rebuild(params, &mut Collector { nodes: tracer.nodes, found })?;
        Ok(((Tensor::from_array(loss), extra), gradient))
    })
}

/// Moves each tensor to `Grad`, and keeps the node of each float or complex one by the tensor's address.
struct Tracer<B: Backend> {
    call: Arc<Call>,
    nodes: HashMap<usize, Arc<Node<B>>>,
}

impl<B: Backend> Visitor for Tracer<B> {
    fn visit<From: Backend, To: Backend>(&mut self, leaf: Leaf<'_, From>) -> Result<Array<To>> {
        let Leaf { path, address, is_parameter, array } = leaf;
        if TypeId::of::<From>() == TypeId::of::<To>() {
            let advice = "give its type the struct's parameter `B: Backend = Cpu`, or skip it";
            ensure!(
                !is_parameter,
                Value,
                "{} has a fixed backend, so it can get no gradient; {advice}",
                named(path)
            );
            return same_backend(array, path);
        }
        let x: Array<B> = same_backend(array, path)?;
        if !is_parameter {
            return same_backend(constant(x), path);
        }
        let node = self.nodes.entry(address).or_insert_with(|| Node::parameter(&x, &self.call)).clone();
        same_backend(in_memory_order(traced(x, Some(Origin::new(node, 0)))), path)
    }

    fn links_buffers(&self) -> bool {
        true
    }
}

/// Makes a transposed parameter a view of a result whose axes are in the order of memory. Whatever reshapes the
/// parameter without a copy can then reshape its region too.
fn in_memory_order<B: Backend>(x: Array<Grad<B>>) -> Array<Grad<B>> {
    if x.layout.is_contiguous() {
        return x;
    }
    let order = x.layout.memory_order();
    let (stored, source) = split(x.permute(&order));
    let source = source.map(|origin| origin.whole(&stored));
    traced(stored, source).unpermute(&order)
}

/// Replaces each tensor by its gradient.
struct Collector<B: Backend> {
    nodes: HashMap<usize, Arc<Node<B>>>,
    found: Gradients<B>,
}

impl<B: Backend> Visitor for Collector<B> {
    fn visit<From: Backend, To: Backend>(&mut self, leaf: Leaf<'_, From>) -> Result<Array<To>> {
        match self.nodes.get(&leaf.address).and_then(|node| self.found.take(node)) {
            Some(gradient) => {
                same_backend(gradient.cast(leaf.array.dtype)?.contiguous()?.compact()?, leaf.path)
            }
            None => same_backend(leaf.array.zeros(leaf.array.dims())?.contiguous()?, leaf.path),
        }
    }

    /// Bytes of zero mean zero in every format, and a broadcast takes no memory.
    fn visit_packed(&mut self, _: &Path<'_>, weight: &Packed) -> Packed {
        let data = weight.data.zeros(weight.data.dims()).expect("the shape is an array's");
        Packed { data, ..weight.clone() }
    }
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Returns the same values, on the same backend, as a constant: no gradient flows through it, at any depth
    /// of nesting.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let (_, slope) = value_and_grad(&Tensor::scalar(3.0), |x| x * x.detach());
    /// assert_eq!(slope.item(), 3.0);
    /// ```
    #[must_use]
    pub fn detach(&self) -> Self {
        if Self::INLINE { self.clone() } else { Self::from_array(B::detach(self.array())) }
    }
}
