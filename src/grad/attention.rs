//! The rule of attention.

use smallvec::SmallVec;

use super::graph::{Rule, Step};
use crate::backend::attention::{Attention, AttentionOp, Operands, compose_backward};
use crate::backend::{Array, Backend, FusedOp, Term};
use crate::storage::AxisSet;

/// The backward op is fused unless it is itself being differentiated. Then its parts have the rules that this takes.
pub fn rule<B: Backend>(of: Attention, inputs: &[&Array<B>], outputs: &[Array<B>]) -> Box<dyn Rule<B>> {
    let inputs: SmallVec<[Array<B>; 4]> = inputs.iter().copied().cloned().collect();
    let [y, totals] = [0, 1].map(|result| outputs[result].clone());
    Box::new(move |step: &mut Step<'_, B>| {
        let wants_mask = inputs.len() == 4 && step.wants(3);
        let op = if wants_mask { AttentionOp::BackwardWithMask } else { AttentionOp::Backward };
        let (g, last) = (step.gradient(), y.rank() - 1);
        let gradients = if B::NESTING == 0 {
            let expected = Term::of(&g).times(Term::of(&y)).sum(AxisSet::one(last)).0?;
            let totals = B::concat(&[totals.clone(), expected], last)?;
            let operands: SmallVec<[_; 6]> = [&g, &totals].into_iter().chain(&inputs).collect();
            B::fused_op(FusedOp::Attention(op, of), &operands)?
        } else {
            compose_backward(op, of, g, &Operands::new(&inputs.iter().collect::<Vec<_>>()))?
        };
        gradients.into_iter().enumerate().try_for_each(|(operand, g)| step.add(operand, g))
    })
}
