//! One direction of one layer of an LSTM or a GRU, over a whole sequence.

use super::{Array, Backend, Term, UnaryOp};
use crate::error::Result;

/// The formula of one step. Beside its hidden state, a cell passes on a *carry*: an LSTM's cell state, or a GRU's hidden state
/// again.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell {
    Lstm,
    Gru,
}

impl Cell {
    /// The blocks of rows in each weight: input, forget, candidate and output; or reset, update and candidate.
    pub(crate) const fn gates(self) -> usize {
        match self {
            Self::Lstm => 4,
            Self::Gru => 3,
        }
    }
}

/// The operands are not empty, and have one dtype, `f32` or `f64`. Only the CPU has kernels, and the backward op has no rule, so
/// on the GPU and for higher derivatives a caller uses [`compose`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RecurrenceOp {
    /// `[x, weight, bias, hidden, carry]` gives `[hiddens, carry]`.
    ///
    /// `x` is the projected input, `[length, batch, gates * size]`. The weight and the bias project a hidden state, which like a
    /// carry is `[batch, size]`. The results are all `length + 1` hidden states, from the given one on, and the last carry.
    Forward,
    /// As `Forward`, with a third result: the values that the backward op needs of each step.
    ForwardWithGates,
    /// `[by_hiddens, by_carry, weight, saved]` gives the gradients by `x`, by the projections of the hidden states, and by the first
    /// hidden state and carry.
    Backward,
}

/// [`RecurrenceOp::Forward`] in the primitives. It takes empty operands too.
pub fn compose<B: Backend>(
    cell: Cell,
    [x, weight, bias, hidden, carry]: [&Array<B>; 5],
) -> Result<[Array<B>; 2]> {
    let (size, weight) = (hidden.dims()[1], weight.clone().transpose());
    let (mut hiddens, mut carry) = (vec![hidden.clone()], carry.clone());
    let gate = |all: &Array<B>, gate: usize| Term::new(all.clone().narrow(1, gate * size, size));
    for step in 0..x.dims()[0] {
        let input = x.clone().narrow(0, step, 1).reshape(&x.dims()[1..])?;
        let projection = (Term(B::matmul(&hiddens[step], &weight)) + Term::of(bias)).0?;
        hiddens.push(match cell {
            Cell::Lstm => {
                let sums = (Term::new(projection) + Term::new(input)).0?;
                let opened = |which| gate(&sums, which).unary(UnaryOp::Sigmoid);
                carry = (opened(1) * Term::new(carry) + opened(0) * gate(&sums, 2).unary(UnaryOp::Tanh)).0?;
                (opened(3) * Term::of(&carry).unary(UnaryOp::Tanh)).0?
            }
            Cell::Gru => {
                let opened = |which| (gate(&input, which) + gate(&projection, which)).unary(UnaryOp::Sigmoid);
                let candidate = (opened(0) * gate(&projection, 2) + gate(&input, 2)).unary(UnaryOp::Tanh).0?;
                carry = ((Term::new(carry) - Term::of(&candidate)) * opened(1) + Term::new(candidate)).0?;
                carry.clone()
            }
        });
    }
    let hiddens: Vec<_> = hiddens.into_iter().map(|hidden| hidden.unsqueeze(0)).collect();
    Ok([B::concat(&hiddens, 0)?, carry])
}
