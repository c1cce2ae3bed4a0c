//! Choosing how a function is differentiated: by running it again, or by a rule of the user's.

use std::sync::Arc;

use crate::backend::custom::{Backward, Pull};
use crate::backend::{Array, Backend};
use crate::data::parameters::{arrays_on, swapped};
use crate::data::{MapParameters, MapTensors, named};
use crate::error::{Report, Result, attempt, ensure};

/// Returns `block(params, x)`, but keeps none of the block's inner results for the gradient. The backward pass runs the block again,
/// so it costs one more forward pass, and holds the memory of one block at a time. Outside [`value_and_grad`](crate::value_and_grad)
/// it only calls the block.
///
/// `params`, `x` and the result are tensors or containers. The block must give the same result each time. For dropout, move a
/// [fork](crate::Generator::fork) of the generator into it, and draw from a clone of that. Only the first run sets the
/// [buffers](crate::nn::Buffer) of `params` and `x`.
///
/// # Panics
///
/// If the block uses a parameter that it has captured, or takes one on another backend than its result: that would get no
/// gradient. [`try_recompute`] returns that as an error.
///
/// # Examples
///
/// ```
/// use tenshape::{prelude::*, recompute};
///
/// fn layer<B: Backend>(w: &Tensor<f32, shape![2, 2], B>, x: &Tensor<f32, shape![2], B>) -> Tensor<f32, shape![2], B> {
///     x.matmul(w).tanh()
/// }
/// let (weights, x) = (vec![tensor![[0.1, 0.2], [0.3, 0.4]]; 3], tensor![1.0, -2.0]);
/// let (_, lean) = value_and_grad(&weights, |all| all.iter().fold(x.to(all[0].backend()), |x, w| recompute(w, &x, layer)).sum());
/// let (_, plain) = value_and_grad(&weights, |all| all.iter().fold(x.to(all[0].backend()), |x, w| layer(w, &x)).sum());
/// assert_eq!(lean, plain);
/// ```
#[must_use]
#[track_caller]
#[doc(alias("checkpoint", "remat"))]
pub fn recompute<P, X, Y>(params: &P, x: &X, block: impl Fn(&P, &X) -> Y + Send + Sync + 'static) -> Y
where
    P: MapTensors + Send + Sync + 'static,
    X: MapTensors + Send + Sync + 'static,
    Y: MapTensors,
{
    try_recompute(params, x, block).or_panic()
}

/// As [`recompute`], but returns an error where that panics.
pub fn try_recompute<P, X, Y>(
    params: &P,
    x: &X,
    block: impl Fn(&P, &X) -> Y + Send + Sync + 'static,
) -> Result<Y>
where
    P: MapTensors + Send + Sync + 'static,
    X: MapTensors + Send + Sync + 'static,
    Y: MapTensors,
{
    if !is_traced_on::<Y::Backend>() {
        return Ok(block(params, x));
    }
    attempt("recompute", || {
        let (mut inputs, of_x) = (inputs_on::<Y::Backend>(params)?, inputs_on(x)?);
        let boundary = inputs.len();
        inputs.extend(of_x);
        let (params, x) = (params.detach_tensors(), x.detach_tensors());
        let forms = (snapshot(&params)?, snapshot(&x)?);
        let y = block(&params, &x);
        let again = move |mut arrays: Vec<Array<Y::Backend>>| {
            let (of_params, of_x) = arrays.split_at_mut(boundary);
            Ok(arrays_on(&block(&swapped(&forms.0, of_params)?, &swapped(&forms.1, of_x)?)))
        };
        attached(inputs, &y, Backward::Recompute(Arc::new(again)))
    })
}

/// Returns `forward(x)`, with `backward` as its gradient rule. Outside [`value_and_grad`](crate::value_and_grad) it only calls
/// `forward`.
///
/// `x` and the result are tensors or containers. `backward(x, y, g)` takes the argument, the result and the loss's gradient by the
/// result, and returns the gradient by the argument. Nothing in `forward` is differentiated, so it may leave the backend and use
/// [`map`](crate::Tensor::map). A second derivative differentiates `backward`.
///
/// # Panics
///
/// If `forward` uses a parameter that it has captured, or takes one on another backend than its result: that would get no
/// gradient. [`try_custom_grad`] returns that as an error.
/// The backward pass fails if `backward` returns other shapes than those of `x`.
///
/// # Examples
///
/// ```
/// use tenshape::{custom_grad, prelude::*};
///
/// /// Rounds, but passes the gradient straight through.
/// fn rounded<S: Shape, B: Backend>(x: &Tensor<f32, S, B>) -> Tensor<f32, S, B> {
///     custom_grad(x, |x| x.round(), |_, _, g| g.clone())
/// }
/// let (loss, slope) = value_and_grad(&tensor![0.8, 2.1], |x| rounded(x).square().sum());
/// assert_eq!((loss.item(), slope), (5.0, tensor![2.0, 4.0]));
/// ```
#[must_use]
#[track_caller]
#[doc(alias("custom_vjp", "customGrad", "autograd_Function"))]
pub fn custom_grad<X, Y>(
    x: &X,
    forward: impl FnOnce(&X) -> Y,
    backward: impl Fn(&X, &Y, &Y) -> X + Send + Sync + 'static,
) -> Y
where
    X: MapTensors + Send + Sync + 'static,
    Y: MapTensors + Send + Sync + 'static,
{
    try_custom_grad(x, forward, backward).or_panic()
}

/// As [`custom_grad`], but returns an error where that panics.
pub fn try_custom_grad<X, Y>(
    x: &X,
    forward: impl FnOnce(&X) -> Y,
    backward: impl Fn(&X, &Y, &Y) -> X + Send + Sync + 'static,
) -> Result<Y>
where
    X: MapTensors + Send + Sync + 'static,
    Y: MapTensors + Send + Sync + 'static,
{
    attempt("custom_grad", || {
        let inputs = inputs_on::<Y::Backend>(x)?;
        if !is_traced_on::<Y::Backend>() {
            return Ok(forward(x));
        }
        let x = x.detach_tensors();
        let y = forward(&x);
        let forms = (snapshot(&x)?, snapshot(&y)?);
        let rule = move |pull: Pull<'_, Y::Backend>| {
            let x = swapped(&forms.0, &mut pull.inputs.to_vec())?;
            let y = swapped(&forms.1, &mut pull.outputs.to_vec())?;
            let g = swapped(&forms.1, &mut like_outputs(pull.gradients, pull.outputs)?)?;
            like_inputs(arrays_on(&backward(&x, &y, &g)), pull.inputs)
        };
        attached(inputs, &y, Backward::Rule(Arc::new(rule)))
    })
}

const fn is_traced_on<B: Backend>() -> bool {
    B::NESTING > 0
}

/// The tensors that get a gradient from a result on `B`. It fails if others need one.
fn inputs_on<B: Backend>(container: &impl MapTensors) -> Result<Vec<Array<B>>> {
    for entry in
        container.tensors().iter().filter(|entry| entry.tensor.is_parameter() && entry.tensor.is_traced())
    {
        let is_here = entry.tensor.array_on::<B>().is_some();
        ensure!(
            is_here,
            Value,
            "{} takes a gradient, but is on another backend than the result",
            named(entry.path())
        );
    }
    Ok(arrays_on(container))
}

/// A copy whose buffers are its own.
fn snapshot<P: MapTensors>(container: &P) -> Result<P> {
    swapped::<P, P::Backend>(container, &mut arrays_on(container))
}

/// `y`, as a result that depends on `inputs`.
fn attached<Y: MapTensors, B: Backend>(inputs: Vec<Array<B>>, y: &Y, backward: Backward<B>) -> Result<Y> {
    swapped(y, &mut B::attach(inputs, arrays_on(y), backward)?)
}

/// The gradients in their outputs' dtypes, with zeros for those that are missing.
fn like_outputs<B: Backend>(gradients: Vec<Option<Array<B>>>, outputs: &[Array<B>]) -> Result<Vec<Array<B>>> {
    gradients
        .into_iter()
        .zip(outputs)
        .map(|(g, y)| g.map_or_else(|| y.zeros(y.dims()), |g| g.cast(y.dtype)))
        .collect()
}

fn like_inputs<B: Backend>(gradients: Vec<Array<B>>, inputs: &[Array<B>]) -> Result<Vec<Option<Array<B>>>> {
    let (found, wanted) = (gradients.len(), inputs.len());
    ensure!(
        found == wanted,
        Shape,
        "the rule of `custom_grad` gave {found} gradients for {wanted} tensors of floats"
    );
    for (g, x) in gradients.iter().zip(inputs) {
        let (found, wanted) = (g.dims(), x.dims());
        ensure!(
            found == wanted,
            Shape,
            "the rule of `custom_grad` gave a gradient of shape {found:?} for a tensor of {wanted:?}"
        );
    }
    Ok(gradients.into_iter().map(Some).collect())
}
