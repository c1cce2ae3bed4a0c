//! Scaled dot-product attention, as backends see it.

use smallvec::smallvec;

use super::{Array, Backend, Outputs, ReduceOp, Term, UnaryOp};
use crate::dtype::{BinaryOp, Comparison, DType, Scalar};
use crate::error::Result;
use crate::storage::{AxisSet, Dims};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Attention {
    /// What the products of queries and keys are multiplied by.
    pub scale: f64,
    /// Whether a query sees only the keys up to its own, where the last query's own is the last key.
    pub causal: bool,
}

/// The last operands of each op are [`Operands`]. Results are contiguous, in the dtype of `q`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AttentionOp {
    /// Gives `[y]`, of shape `[.., queries, heads, value_dim]`, so that merging the heads moves nothing.
    Forward,
    /// Also gives `[.., queries, heads, 2]`: each row's greatest score, and the reciprocal of the sum of
    /// `exp(score - greatest)`. A row that sees nothing has the least finite number and zero.
    ForwardWithTotals,
    /// The first operands are `g`, the gradient of `y`; and the totals with a third column, the sum of `g * y`.
    /// Gives the gradients by `q`, `k` and `v`.
    Backward,
    /// Also gives the gradient by the mask, in the mask's shape.
    BackwardWithMask,
}

/// They have one rank, and none is empty. `q` is `f32` or `f64`, and `k` and `v` have any float dtypes.
#[derive(Clone)]
pub struct Operands<'a, B: Backend> {
    /// `[.., heads, queries, dim]`.
    pub q: &'a Array<B>,
    /// `[.., groups, keys, dim]`, with the leading axes of `q`. Each group serves a run of heads.
    pub k: &'a Array<B>,
    /// `[.., groups, keys, value_dim]`.
    pub v: &'a Array<B>,
    /// `bool` or floats, which broadcast to `[.., heads, queries, keys]`.
    pub mask: Option<&'a Array<B>>,
}

/// The lengths of the axes of [`Operands`].
#[derive(Clone, Copy)]
pub struct Sizes {
    /// The product of the leading axes.
    pub batch: usize,
    pub heads: usize,
    pub groups: usize,
    pub queries: usize,
    pub keys: usize,
    pub dim: usize,
    pub value_dim: usize,
}

impl Sizes {
    /// The heads that share one group's keys.
    pub fn group_len(&self) -> usize {
        self.heads / self.groups
    }
}

impl<'a, B: Backend> Operands<'a, B> {
    pub fn new(inputs: &[&'a Array<B>]) -> Self {
        Self { q: inputs[0], k: inputs[1], v: inputs[2], mask: inputs.get(3).copied() }
    }

    /// The axes before the heads.
    pub fn leading(&self) -> &'a [usize] {
        &self.q.dims()[..self.q.rank() - 3]
    }

    /// The leading axes, and then `last`.
    pub fn dims_with(&self, last: &[usize]) -> Dims {
        self.leading().iter().chain(last).copied().collect()
    }

    pub fn sizes(&self) -> Sizes {
        let last = |x: &Array<B>| *x.dims().last_chunk().expect("an operand has three axes");
        let ([heads, queries, dim], [groups, keys, value_dim]) = (last(self.q), last(self.v));
        Sizes { batch: self.leading().iter().product(), heads, groups, queries, keys, dim, value_dim }
    }

    /// The mask in the shape of the scores.
    pub fn whole_mask(&self) -> Result<Option<Array<B>>> {
        let Sizes { heads, queries, keys, .. } = self.sizes();
        self.mask.map(|mask| mask.clone().broadcast(&self.dims_with(&[heads, queries, keys]))).transpose()
    }
}

/// Swaps the axes of the heads and of the queries.
pub fn swap_heads<B: Backend>(x: Array<B>) -> Array<B> {
    let rank = x.rank();
    x.move_axis(rank - 3, rank - 2)
}

/// The softmax of the masked scores, with zeros in the rows that see nothing.
fn weights<B: Backend>(of: Attention, operands: &Operands<'_, B>, scores: Array<B>) -> Result<Array<B>> {
    let (Sizes { queries, keys, .. }, last) = (operands.sizes(), AxisSet::one(scores.rank() - 1));
    let least = if scores.dtype == DType::F32 { f32::MIN.into() } else { f64::MIN };
    let mut scores = match operands.mask {
        Some(mask) if mask.dtype == DType::Bool => {
            Term::new(scores).if_else(Term::of(mask), f64::NEG_INFINITY)
        }
        Some(mask) => Term(mask.clone().cast(scores.dtype)) + Term::new(scores),
        None => Term::new(scores),
    };
    if of.causal {
        let shift = Scalar::Signed(keys as i64 - queries as i64);
        let own = operands.q.positions(queries)?.binary_scalar(BinaryOp::Add, shift)?.unsqueeze(1);
        let is_seen = operands.q.positions(keys)?.compare(Comparison::LessEqual, own);
        scores = scores.if_else(Term(is_seen), f64::NEG_INFINITY);
    }
    let scores = scores.0?;
    let greatest =
        Term(B::detach(scores.clone()).reduce(ReduceOp::Max, last)).binary(BinaryOp::Maximum, least);
    let powers = (Term::new(scores) - greatest).unary(UnaryOp::Exp).0?;
    let total = powers.reduce(ReduceOp::Sum, last)?;
    (Term::new(powers) / Term::of(&total).unless(Term::of(&total).equal(0.0), 1.0)).0
}

/// The results of a backward op as formulas, for higher derivatives. These hold all the scores at once.
pub fn compose_backward<B: Backend>(
    op: AttentionOp,
    of: Attention,
    g: Array<B>,
    operands: &Operands<'_, B>,
) -> Result<Outputs<B>> {
    let (sizes, dtype) = (operands.sizes(), operands.q.dtype);
    // The heads of a group become one tall matrix.
    let by_group = |x: Array<B>| {
        let columns = x.dims()[x.rank() - 1];
        x.reshape(&operands.dims_with(&[sizes.groups, sizes.group_len() * sizes.queries, columns]))
    };
    let by_head = |x: Array<B>| {
        let columns = x.dims()[x.rank() - 1];
        x.reshape(&operands.dims_with(&[sizes.heads, sizes.queries, columns]))
    };
    let (q, g) = (by_group((Term::of(operands.q) * of.scale).0?)?, by_group(swap_heads(g))?);
    let (k, v) = (operands.k.clone().cast(dtype)?, operands.v.clone().cast(dtype)?);

    let weights = weights(of, operands, by_head(B::matmul(&q, &k.clone().transpose())?)?)?;
    let by_weights = by_head(B::matmul(&g, &v.transpose())?)?;
    let expected = Term::of(&by_weights).times(Term::of(&weights)).sum(AxisSet::one(weights.rank() - 1));
    let by_scores = (Term::new(by_weights) - expected).times(Term::of(&weights)).0?;

    let grouped = by_group(by_scores.clone())?;
    let mut gradients: Outputs<B> = smallvec![
        (Term(by_head(B::matmul(&grouped, &k)?)) * of.scale).0?,
        B::matmul(&grouped.transpose(), &q)?,
        B::matmul(&by_group(weights)?.transpose(), &g)?,
    ];
    if let (AttentionOp::BackwardWithMask, Some(mask)) = (op, operands.mask) {
        let stretched = (0..mask.rank()).filter(|&axis| mask.dims()[axis] == 1).collect();
        gradients.push(by_scores.reduce(ReduceOp::Sum, stretched)?);
    }
    Ok(gradients)
}
