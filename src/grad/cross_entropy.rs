//! The rule of cross-entropy.

use smallvec::SmallVec;

use super::graph::Rule;
use super::rules::single;
use crate::backend::cross_entropy::{CrossEntropyOp, Operands, compose_backward};
use crate::backend::{Array, Backend, FusedOp};

/// The backward op is fused unless it is itself being differentiated. Then its parts have the rules that this takes.
pub fn rule<B: Backend>(inputs: &[&Array<B>], saved: Array<B>) -> Box<dyn Rule<B>> {
    let inputs: SmallVec<[Array<B>; 4]> = inputs.iter().copied().cloned().collect();
    single(move |g| {
        let all: SmallVec<[_; 6]> = [&g, &saved].into_iter().chain(&inputs).collect();
        if B::NESTING == 0 {
            return Array::fused(FusedOp::CrossEntropy(CrossEntropyOp::Backward), &all);
        }
        let operands = Operands::new(&all[2..]);
        Ok(compose_backward(&g, &operands.log_softmax()?, &operands)?.swap_remove(0))
    })
}
