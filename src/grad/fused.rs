//! The rule of each fused op. That of a backward op gives second derivatives; `h` is the gradient of its result.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use super::complex::conjugate;
use super::graph::{Rule, Step};
use super::rules::{reduction, single};
use super::{linalg, products, statistics};
use crate::backend::attention::AttentionOp;
use crate::backend::composed::{rms_backward, standardized, standardized_backward};
use crate::backend::cross_entropy::CrossEntropyOp;
use crate::backend::recurrence::RecurrenceOp;
use crate::backend::rope::Rotation;
use crate::backend::{Activation, Array, Backend, FusedOp, Statistic, Term, UnaryOp};
use crate::dtype::Comparison;
use crate::error::Result;
use crate::storage::AxisSet;

/// The op to run in place of a traced one. Its first results are the same, and the rule needs the others.
pub fn with_by_products(op: FusedOp) -> FusedOp {
    #[cfg(feature = "linalg")]
    if let FusedOp::Linalg(crate::backend::LinalgOp::Eig(_)) = op {
        return FusedOp::Linalg(crate::backend::LinalgOp::Eig(crate::backend::linalg::Vectors::With));
    }
    match op {
        FusedOp::Attention(AttentionOp::Forward, of) => {
            FusedOp::Attention(AttentionOp::ForwardWithTotals, of)
        }
        FusedOp::Recurrence(RecurrenceOp::Forward, cell) => {
            FusedOp::Recurrence(RecurrenceOp::ForwardWithGates, cell)
        }
        _ => op,
    }
}

/// The operands of the node are the op's inputs.
pub fn rule<B: Backend>(op: FusedOp, inputs: &[&Array<B>], outputs: &[Array<B>]) -> Box<dyn Rule<B>> {
    /// A rule that saves the listed arrays.
    macro_rules! saving {
        ($($name:ident = $array:expr),+ => |$step:ident| $body:expr) => {{
            $(let $name: Array<B> = Array::clone(&$array);)+
            Box::new(move |$step: &mut Step<'_, B>| $body)
        }};
    }
    let from_result = |backward| {
        let y = outputs[0].clone();
        single(move |g| Array::fused(backward, &[&g, &y]))
    };

    match op {
        FusedOp::Softmax => from_result(FusedOp::SoftmaxBackward),
        FusedOp::SoftmaxBackward => {
            saving!(g = inputs[0], y = inputs[1] => |step| softmax_second_order(step, &g, &y))
        }
        FusedOp::LogSoftmax => from_result(FusedOp::LogSoftmaxBackward),
        FusedOp::LogSoftmaxBackward => {
            saving!(g = inputs[0], y = inputs[1] => |step| log_softmax_second_order(step, &g, &y))
        }
        FusedOp::LayerNorm { eps } => saving!(x = inputs[0], gain = inputs[1] => |step| {
            let gradients = B::fused_op(FusedOp::LayerNormBackward { eps }, &[&step.gradient(), &x, &gain])?;
            gradients.into_iter().enumerate().try_for_each(|(operand, g)| step.add(operand, g))
        }),
        FusedOp::LayerNormBackward { eps } => {
            saving!(g = inputs[0], x = inputs[1], gain = inputs[2] => |step| {
                layer_norm_second_order(step, [&g, &x, &gain], eps)
            })
        }
        FusedOp::RmsNorm { eps } => saving!(x = inputs[0], gain = inputs[1] => |step| {
            let operands = [&step.gradient(), &x, &gain];
            // The formula's parts have the rules that a higher derivative takes.
            let gradients = match B::NESTING {
                0 => B::fused_op(FusedOp::RmsNormBackward { eps }, &operands)?,
                _ => rms_backward(eps, operands)?,
            };
            gradients.into_iter().enumerate().try_for_each(|(operand, g)| step.add(operand, g))
        }),
        FusedOp::Rope(rotation) => {
            let (back, table) = (Rotation { inverse: !rotation.inverse, ..rotation }, inputs[1].clone());
            single(move |g| Array::fused(FusedOp::Rope(back), &[&g, &table]))
        }
        FusedOp::Attention(AttentionOp::ForwardWithTotals, of) => super::attention::rule(of, inputs, outputs),
        FusedOp::CrossEntropy(CrossEntropyOp::Forward) => {
            super::cross_entropy::rule(inputs, outputs[1].clone())
        }
        #[cfg(feature = "rand")]
        FusedOp::Dropout(_) => single(move |g| Array::fused(op, &[&g])),
        FusedOp::Recurrence(RecurrenceOp::ForwardWithGates, cell) => {
            super::recurrence::rule(cell, inputs, outputs)
        }
        FusedOp::RmsNormBackward { .. }
        | FusedOp::Recurrence(..)
        | FusedOp::Attention(..)
        | FusedOp::CrossEntropy(CrossEntropyOp::Backward) => {
            unreachable!("a backward op that is differentiated is composed")
        }
        FusedOp::ActivationBackward(activation) => saving!(g = inputs[0], x = inputs[1] => |step| {
            let h = step.gradient();
            step.add_with(0, || Array::fused(op, &[&h, &x]))?;
            step.add_with(1, || back_through_slope(activation, Term::new(h).times(Term::of(&g)).0?, &x))
        }),
        FusedOp::CumprodBackward => {
            saving!(g = inputs[0], x = inputs[1] => |step| {
            products::cumprod_second_order(step, &conjugate(g.clone())?, &conjugate(x.clone())?)
            })
        }
        FusedOp::Statistic(Statistic::Mean, axes) => {
            let dims = inputs[0].layout.dims.clone();
            single(move |g| statistics::mean_backward(Term::new(g), &dims, axes))
        }
        FusedOp::Statistic(of, axes) => reduction(inputs[0].clone(), axes, &outputs[0], move |arrays| {
            statistics::backward(of, axes, arrays)
        }),
        FusedOp::Linalg(op) => linalg::rule(op, inputs, outputs),
        FusedOp::Pool(op) => super::pooling::rule(op, inputs, outputs),
        FusedOp::Resample(op) => super::resample::rule(op, inputs, outputs),
        FusedOp::ChannelNorm(op) => super::channel_norm::rule(op, inputs, outputs),
        #[cfg(feature = "fft")]
        FusedOp::Fourier(op) => super::fourier::rule(op, inputs, outputs),
        FusedOp::Convolution(op, of) => super::convolution::rule(op, of, inputs, &outputs[0]),
        FusedOp::Cofactors => {
            let a = inputs[0].clone();
            single(move |h| det_second_order(h, &conjugate(a.clone())?))
        }
    }
}

/// The cofactors weighted by `h` add up to the determinants of the matrices that have one row from `h` and the others
/// from `a`. Unlike the formula with an inverse, this holds at any rank.
fn det_second_order<B: Backend>(h: Array<B>, a: &Array<B>) -> Result<Array<B>> {
    // A new axis, before those of the matrices, says which row is replaced.
    let (which, rows) = (a.rank() - 2, a.positions(a.dims()[a.rank() - 1])?.unsqueeze(1));
    let replaced = rows.clone().unsqueeze(1).compare(Comparison::Equal, rows)?;
    let mixed = replaced.clone().select(h.unsqueeze(which), a.clone().unsqueeze(which))?;
    let by_a = Term(Array::fused(FusedOp::Cofactors, &[&mixed])).unless(Term::new(replaced), 0.0);
    by_a.sum(AxisSet::one(which)).0?.reshape(a.dims())
}

fn last_axis<B: Backend>(x: &Array<B>) -> AxisSet {
    AxisSet::one(x.rank() - 1)
}

/// `h` times the activation's second derivative.
fn back_through_slope<B: Backend>(activation: Activation, h: Array<B>, x: &Array<B>) -> Result<Array<B>> {
    let sloped = || Term(Array::fused(FusedOp::ActivationBackward(activation), &[&h, x]));
    let x = || Term::of(x);
    let product = match activation {
        Activation::Relu => Term(h.zeros(h.dims())),
        Activation::Sigmoid => sloped().times((x() * -0.5).unary(UnaryOp::Tanh)),
        Activation::Tanh => sloped().times(x().unary(UnaryOp::Tanh) * -2.0),
        Activation::Gelu => {
            let density = (x().square() * -0.5).unary(UnaryOp::Exp) * (0.5 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2);
            Term::of(&h).times(density.times(x().square().taken_from(2.0)))
        }
    };
    product.0
}

/// The op is `(g - sum(g * y)) * y`, which is symmetric as a map of `g`.
fn softmax_second_order<B: Backend>(step: &mut Step<'_, B>, g: &Array<B>, y: &Array<B>) -> Result<()> {
    let (h, last) = (step.gradient(), last_axis(y));
    step.add_with(0, || Array::fused(FusedOp::SoftmaxBackward, &[&h, y]))?;
    let expected = |of: &Array<B>| Term::of(of).times(Term::of(y)).sum(last);
    step.add_with(1, || (Term::of(&h).times(Term::of(g) - expected(g)) - Term::of(g).times(expected(&h))).0)
}

/// The op is `g - exp(y) * sum(g)`.
fn log_softmax_second_order<B: Backend>(step: &mut Step<'_, B>, g: &Array<B>, y: &Array<B>) -> Result<()> {
    let (h, last) = (step.gradient(), last_axis(y));
    let weighted = Term::of(&h).times(Term::of(y).unary(UnaryOp::Exp)).0?;
    step.add_with(0, || (Term::new(h) - Term::of(&weighted).sum(last)).0)?;
    step.add_with(1, || Term::new(weighted).times(-Term::of(g).sum(last)).0)
}

/// With `u` the standardized rows and `back` their backward map, which is symmetric, the op's three results are
/// `back(g * gain)`, and the sums over the rows of `g * u` and of `g`.
fn layer_norm_second_order<B: Backend>(
    step: &mut Step<'_, B>,
    [g, x, gain]: [&Array<B>; 3],
    eps: f64,
) -> Result<()> {
    let (parts, last) = (standardized(x, eps)?, last_axis(x));
    let ([u, scale], back) = (&parts, |g: Term<B>| standardized_backward(g, &parts));
    if let Some(h) = step.gradient_of(0) {
        let back_h = back(Term::of(&h)).0?;
        step.add_with(0, || Term::of(&back_h).times(Term::of(gain)).0)?;
        step.add_with(2, || {
            Term::of(&back_h).times(Term::of(g)).sum(AxisSet::all(x.rank() - 1)).0?.reshape(gain.dims())
        })?;
        step.add_with(1, || {
            let scaled = Term::of(g).times(Term::of(gain)).0?;
            let back_scaled = back(Term::of(&scaled)).0?;
            let term =
                |x, [a, b]: [&Array<B>; 2]| Term::of(x).times(Term::of(a).times(Term::of(b)).mean(last));
            let total =
                term(u, [&h, &back_scaled]) + term(&back_h, [&scaled, u]) + term(&back_scaled, [&h, u]);
            total.times(-Term::of(scale)).0
        })?;
    }
    if let Some(h) = step.gradient_of(1) {
        step.add_with(0, || Term::of(u).times(Term::of(&h)).0)?;
        step.add_with(1, || back(Term::of(g).times(Term::new(h))).0)?;
    }
    step.gradient_of(2).map_or(Ok(()), |h| step.add_with(0, || h.broadcast(g.dims())))
}
