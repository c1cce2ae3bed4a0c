//! The rules of pooling. With the winners fixed, each op is linear, and its gradient is its transpose.

use super::graph::{Rule, Step};
use super::rules::single;
use crate::backend::pooling::PoolOp;
use crate::backend::{Array, Backend, FusedOp};

pub fn rule<B: Backend>(op: PoolOp, inputs: &[&Array<B>], _: &[Array<B>]) -> Box<dyn Rule<B>> {
    let linear = |transpose| single(move |g| Array::fused(FusedOp::Pool(transpose), &[&g]));
    // A small change in `x` changes no winner.
    let by_winners = |transpose, x: &Array<B>| -> Box<dyn Rule<B>> {
        let x = B::detach(x.clone());
        Box::new(move |step: &mut Step<'_, B>| {
            let g = step.gradient();
            step.add_with(0, || Array::fused(FusedOp::Pool(transpose), &[&g, &x]))
        })
    };
    match op {
        PoolOp::Max(axes) => by_winners(PoolOp::MaxBackward(axes), inputs[0]),
        PoolOp::MaxBackward(axes) => by_winners(PoolOp::AtMax(axes), inputs[1]),
        PoolOp::AtMax(axes) => by_winners(PoolOp::MaxBackward(axes), inputs[1]),
        PoolOp::Mean(axes, counted) => linear(PoolOp::MeanBackward(axes, counted)),
        PoolOp::MeanBackward(axes, counted) => linear(PoolOp::Mean(axes, counted)),
    }
}
