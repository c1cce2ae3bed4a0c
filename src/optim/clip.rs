//! Clipping gradients by their joint norm.

use crate::backend::{Array, Backend, FusedOp, Statistic, Term, UnaryOp};
use crate::data::MapTensors;
use crate::data::parameters::{named_arrays, update_in_place};
use crate::dtype::{BinaryOp, DType};
use crate::error::{Report, Result, attempt, ensure};
use crate::storage::AxisSet;
use crate::tensor::Tensor;

/// Scales all of `grads` in place by one factor, so that the Euclidean norm of all their elements is at most `max_norm`. Returns
/// the norm from before, without waiting for a device.
///
/// As in PyTorch, the factor is `max_norm / (norm + 1e-6)`, if that is under 1. An element that is infinite or NaN makes the norm
/// so too, and spoils the gradients: test the norm to skip such a step.
///
/// # Panics
///
/// If `max_norm` is negative or NaN, or `grads` holds no floats. [`try_clip_grad_norm`] returns that as an error.
///
/// # Examples
///
/// ```
/// use tenshape::{optim::clip_grad_norm, prelude::*};
///
/// let mut grads = (tensor![3.0, 0.0], tensor![[4.0]]);
/// assert_eq!(clip_grad_norm(&mut grads, 1.0).item(), 5.0);
/// assert_close!(grads.0, tensor![0.6, 0.0]);
/// ```
#[track_caller]
#[doc(alias("clip_grad_norm_", "clip_by_global_norm"))]
pub fn clip_grad_norm<P: MapTensors<Backend = B>, B: Backend>(
    grads: &mut P,
    max_norm: f64,
) -> Tensor<f32, (), B> {
    try_clip_grad_norm(grads, max_norm).or_panic()
}

/// As [`clip_grad_norm`], but returns an error where that panics.
pub fn try_clip_grad_norm<P: MapTensors<Backend = B>, B: Backend>(
    grads: &mut P,
    max_norm: f64,
) -> Result<Tensor<f32, (), B>> {
    attempt("clip_grad_norm", || {
        ensure!(max_norm >= 0.0, Value, "`max_norm` must be zero or more, but is {max_norm}");
        let (norm, stand_ins) = joint_norm::<B>(named_arrays(grads)?)?;
        if let Some(factor) = factor(&norm, max_norm)? {
            update_in_place(grads, stand_ins, |gradients| {
                gradients.iter_mut().try_for_each(|g| scale(g, &factor))
            })?;
        }
        norm.cast(DType::F32).map(Tensor::from_array)
    })
}

fn norm<B: Backend>(x: Array<B>) -> Result<Array<B>> {
    let x = if x.dtype.is_complex() { x.unary(UnaryOp::Abs)? } else { x };
    let x = if x.rank() == 0 { x.unsqueeze(0) } else { x };
    Array::fused(FusedOp::Statistic(Statistic::Norm, AxisSet::all(x.rank())), &[&x])?.reshape(&[1])
}

/// Also returns arrays like the gradients, which share nothing with them.
fn joint_norm<B: Backend>(gradients: Vec<(String, Array<B>)>) -> Result<(Array<B>, Vec<Array<B>>)> {
    ensure!(!gradients.is_empty(), Value, "`grads` has no tensor of floats");
    let stand_ins = gradients.iter().map(|(_, g)| g.zeros(g.dims())).collect::<Result<Vec<_>>>()?;
    let filled = gradients.into_iter().map(|(_, g)| if g.len() == 0 { g.zeros(&[]) } else { Ok(g) });
    let norms = filled.map(|g| norm(g?)).collect::<Result<Vec<_>>>()?;
    let dtype = if norms.iter().any(|norm| norm.dtype == DType::F64) { DType::F64 } else { DType::F32 };
    let norms = norms.into_iter().map(|norm| norm.cast(dtype)).collect::<Result<Vec<_>>>()?;
    Ok((norm(B::concat(&norms, 0)?)?.reshape(&[])?, stand_ins))
}

/// What the gradients are multiplied by, unless it is known to be 1.
fn factor<B: Backend>(norm: &Array<B>, max_norm: f64) -> Result<Option<Array<B>>> {
    if max_norm == f64::INFINITY {
        return Ok(None);
    }
    let limit = Term(norm.zeros(&[])) + max_norm;
    let factor = (limit / (Term::of(norm) + 1e-6)).binary(BinaryOp::Minimum, 1.0).0?;
    let is_one = B::HOST.is_some() && factor.to_cpu()?.cast(DType::F64)?.elements::<f64>().eq(&[1.0]);
    Ok((!is_one).then_some(factor))
}

fn scale<B: Backend>(gradient: &mut Array<B>, factor: &Array<B>) -> Result<()> {
    let factor = factor.clone().cast(gradient.dtype.working())?.broadcast(gradient.dims())?;
    if gradient.dtype.is_half() {
        *gradient = (Term::of(gradient) * Term::new(factor)).0?.cast(gradient.dtype)?;
        return Ok(());
    }
    B::binary_assign(BinaryOp::Mul, gradient, factor)
}
