//! The record of how each value was made, and the pass that walks it backwards.
//!
//! There is no tape: a tensor owns its node, and a node owns those that it came from. So whatever no loss can
//! depend on any more is freed at once.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::{Arc, Weak};

use smallvec::SmallVec;

use crate::backend::{Array, Backend};
use crate::dtype::{BinaryOp, DType};
use crate::error::{Result, ensure};

/// Turns the gradient of a result into that of one operand. It holds just what it needs for that.
pub trait Rule<B: Backend>: Fn(Array<B>) -> Result<Array<B>> + Send + Sync + 'static {}

impl<B: Backend, F: Fn(Array<B>) -> Result<Array<B>> + Send + Sync + 'static> Rule<B> for F {}

/// A value that depends on the parameters. One with no edges is a parameter.
pub struct Node<B: Backend> {
    dtype: DType,
    /// The length of the longest path to a parameter.
    depth: usize,
    /// For a parameter, the call that differentiates by it, while that runs.
    call: Weak<Call>,
    edges: Edges<B>,
}

/// One call of `value_and_grad`, for as long as it lives.
pub struct Call;

/// A value's node, or `None` if it is a constant.
pub type Source<B> = Option<Arc<Node<B>>>;

struct Edge<B: Backend> {
    operand: Arc<Node<B>>,
    rule: Box<dyn Rule<B>>,
}

/// The operands of a result that are not constants, each with its rule.
pub struct Edges<B: Backend>(SmallVec<[Edge<B>; 2]>);

impl<B: Backend> Edges<B> {
    pub fn none() -> Self {
        Self(SmallVec::new())
    }

    pub fn one<R: Rule<B>>(operand: Source<B>, rule: impl FnOnce() -> R) -> Self {
        Self::none().and(operand, rule)
    }

    /// Adds an operand. For a constant, `rule` is not called, so nothing is saved.
    pub fn and<R: Rule<B>>(mut self, operand: Source<B>, rule: impl FnOnce() -> R) -> Self {
        self.0.extend(operand.map(|operand| Edge { operand, rule: Box::new(rule()) }));
        self
    }

    pub fn into_source(self, dtype: DType) -> Source<B> {
        let depth = 1 + self.0.iter().map(|edge| edge.operand.depth).max()?;
        Some(Arc::new(Node { dtype, depth, call: Weak::new(), edges: self }))
    }
}

impl<B: Backend> Node<B> {
    pub fn parameter(dtype: DType, call: &Arc<Call>) -> Arc<Self> {
        Arc::new(Self { dtype, depth: 0, call: Arc::downgrade(call), edges: Edges::none() })
    }

    /// Tells live nodes apart.
    fn key(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }
}

/// Frees the nodes behind this one in a loop. Recursion would overflow the stack on a long chain.
impl<B: Backend> Drop for Node<B> {
    fn drop(&mut self) {
        let mut edges = std::mem::take(&mut self.edges.0);
        while let Some(Edge { operand, .. }) = edges.pop() {
            if let Some(mut node) = Arc::into_inner(operand) {
                edges.append(&mut node.edges.0);
            }
        }
    }
}

/// A node's gradient so far, and the number of edges that have yet to add to it.
struct Pending<B: Backend> {
    gradient: Option<Array<B>>,
    awaited: usize,
}

fn count_edges<B: Backend>(loss: &Node<B>) -> HashMap<usize, Pending<B>> {
    let (mut pending, mut unseen) = (HashMap::new(), vec![loss]);
    while let Some(node) = unseen.pop() {
        for Edge { operand, .. } in &node.edges.0 {
            let entry = pending.entry(operand.key()).or_insert_with(|| {
                unseen.push(operand);
                Pending { gradient: None, awaited: 0 }
            });
            entry.awaited += 1;
        }
    }
    pending
}

/// The gradients that a backward pass found. The caller keeps its parameters' nodes alive.
pub struct Gradients<B: Backend>(HashMap<usize, Array<B>>);

impl<B: Backend> Gradients<B> {
    /// Walks back from `loss`, whose own gradient is `seed`, and frees each node as it leaves it.
    pub fn of(loss: Source<B>, seed: Array<B>, call: &Arc<Call>) -> Result<Self> {
        let mut found = HashMap::new();
        let mut pending = loss.as_deref().map(count_edges).unwrap_or_default();
        let mut ready = Vec::from_iter(loss.map(|loss| (loss, seed)));
        while let Some((node, gradient)) = ready.pop() {
            if node.edges.0.is_empty() {
                // Its own call would get no gradient through this one's results, and nothing would tell.
                ensure!(
                    node.call.upgrade().is_none_or(|own| Arc::ptr_eq(&own, call)),
                    Value,
                    "the loss depends on a parameter `x` of an enclosing call; to nest, differentiate by \
                     `params.to(x.backend())` and use `x.to(p.backend())`, or else `x.detach()`"
                );
                found.insert(node.key(), gradient);
                continue;
            }
            let waiting = ready.len();
            // The last edge gets the only handle, so its rule can reuse the buffer.
            let handles = std::iter::repeat_n(gradient, node.edges.0.len());
            for (Edge { operand, rule }, gradient) in node.edges.0.iter().zip(handles) {
                // A half-precision total would stall, so it is rounded once, when it is complete.
                let part = rule(gradient)?.cast(operand.dtype.working())?;
                let Pending { gradient, awaited } =
                    pending.remove(&operand.key()).expect("every edge was counted");
                let total = match gradient {
                    Some(earlier) => earlier.binary(BinaryOp::Add, part)?,
                    None => part,
                };
                if awaited == 1 {
                    ready.push((operand.clone(), total.cast(operand.dtype)?));
                } else {
                    pending.insert(operand.key(), Pending { gradient: Some(total), awaited: awaited - 1 });
                }
            }
            // Short branches go first. A bias would otherwise hold a gradient of its layer's full size to the end.
            ready[waiting..].sort_by_key(|(node, _)| Reverse(node.depth));
        }
        Ok(Self(found))
    }

    /// The gradient of a parameter, unless the loss does not depend on it.
    pub fn take(&mut self, parameter: &Node<B>) -> Option<Array<B>> {
        self.0.remove(&parameter.key())
    }
}
