//! The rule of an LSTM or a GRU.

use super::graph::{Rule, Step};
use crate::backend::recurrence::{Cell, RecurrenceOp};
use crate::backend::{Array, Backend, FusedOp, ReduceOp};
use crate::storage::AxisSet;

/// Only the gradient by the state goes step by step. That by the weight is one product over all the steps.
pub fn rule<B: Backend>(cell: Cell, inputs: &[&Array<B>], outputs: &[Array<B>]) -> Box<dyn Rule<B>> {
    let (weight, hiddens, saved) = (inputs[1].clone(), outputs[0].clone(), outputs[2].clone());
    Box::new(move |step: &mut Step<'_, B>| {
        let (length, batch, size) = (saved.dims()[0], saved.dims()[1], weight.dims()[1]);
        let by_hiddens = step.gradient_of(0).map_or_else(|| hiddens.zeros(hiddens.dims()), Ok)?;
        let by_carry = step.gradient_of(1).map_or_else(|| hiddens.zeros(&[batch, size]), Ok)?;
        let op = FusedOp::Recurrence(RecurrenceOp::Backward, cell);
        let gradients = B::fused_op(op, &[&by_hiddens, &by_carry, &weight, &saved])?;
        let by_projections = gradients[1].clone().reshape(&[length * batch, weight.dims()[0]])?;
        step.add_with(1, || {
            let earlier = hiddens.clone().narrow(0, 0, length).reshape(&[length * batch, size])?;
            B::matmul(&by_projections.clone().transpose(), &earlier)
        })?;
        step.add_with(2, || {
            by_projections.reduce(ReduceOp::Sum, AxisSet::one(0))?.reshape(&weight.dims()[..1])
        })?;
        [(0, 0), (3, 2), (4, 3)]
            .into_iter()
            .try_for_each(|(operand, result)| step.add(operand, gradients[result].clone()))
    })
}
