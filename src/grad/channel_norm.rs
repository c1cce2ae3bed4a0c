//! The rules of normalisation by channel.

use super::graph::{Rule, Step};
use crate::backend::channel_norm::{ChannelNormOp, compose};
use crate::backend::{Array, Backend, FusedOp, Outputs, Term};
use crate::error::Result;

/// A backward op is fused unless it is itself being differentiated. Then its parts have the rules that this takes.
fn backward<B: Backend>(op: ChannelNormOp, inputs: &[&Array<B>]) -> Result<Outputs<B>> {
    if B::NESTING == 0 { B::fused_op(FusedOp::ChannelNorm(op), inputs) } else { compose(op, inputs) }
}

pub fn rule<B: Backend>(op: ChannelNormOp, inputs: &[&Array<B>], _: &[Array<B>]) -> Box<dyn Rule<B>> {
    match op {
        ChannelNormOp::Affine => {
            let [x, mean, scale] = [0, 1, 2].map(|operand| inputs[operand].clone());
            Box::new(move |step: &mut Step<'_, B>| {
                let gradients =
                    backward(ChannelNormOp::AffineBackward, &[&step.gradient(), &x, &mean, &scale])?;
                step.add_with(1, || Term::of(&gradients[2]).times(-Term::of(&scale)).0)?;
                [0, 2, 3].into_iter().zip(gradients).try_for_each(|(operand, g)| step.add(operand, g))
            })
        }
        ChannelNormOp::Normalize { over, eps } => {
            let (x, gain) = (inputs[0].clone(), inputs[1].clone());
            Box::new(move |step: &mut Step<'_, B>| {
                let gradients =
                    backward(ChannelNormOp::NormalizeBackward { over, eps }, &[&step.gradient(), &x, &gain])?;
                gradients.into_iter().enumerate().try_for_each(|(operand, g)| step.add(operand, g))
            })
        }
        ChannelNormOp::AffineBackward | ChannelNormOp::NormalizeBackward { .. } => {
            unreachable!("a backward op that is differentiated is composed")
        }
    }
}
