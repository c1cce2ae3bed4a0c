//! The pass that walks the graph from a loss back to the parameters.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::graph::{Call, Kind, Node, Pending, Source, Step, pass_on};
use crate::backend::{Array, Backend};
use crate::error::{Result, ensure};

fn count_uses<B: Backend>(loss: &Node<B>) -> HashMap<usize, Pending<B>> {
    let (mut pending, mut unseen) = (HashMap::new(), vec![loss]);
    while let Some(node) = unseen.pop() {
        for operand in node.operands.iter().flatten() {
            let entry = pending.entry(operand.node.key()).or_insert_with(|| {
                unseen.push(&operand.node);
                Pending { totals: None, awaited: 0 }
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
        let root = Node::op(std::slice::from_ref(&seed), smallvec![loss], || Box::new(pass_on));
        let mut pending = root.as_deref().map(count_uses).unwrap_or_default();
        let mut ready = Vec::from_iter(root.map(|root| (root, smallvec![Some(seed)])));
        while let Some((node, gradients)) = ready.pop() {
            let mut step = Step { gradients, operands: &node.operands, pending: &mut pending };
            match &node.kind {
                _ if step.gradients.iter().all(Option::is_none) => {}
                Kind::Op(rule) => rule(&mut step)?,
                Kind::Parameter(own) => {
                    // Its own call would get no gradient through this one's results, and nothing would tell.
                    ensure!(
                        own.upgrade().is_none_or(|own| Arc::ptr_eq(&own, call)),
                        Value,
                        "the loss depends on a parameter `x` of an enclosing call; to nest, differentiate by \
                         `params.to(x.backend())` and use `x.to(p.backend())`, or else `x.detach()`"
                    );
                    found.insert(node.key(), step.gradient());
                }
            }
            drop(step);
            let waiting = ready.len();
            for operand in node.operands.iter().flatten() {
                let Pending { totals, awaited } =
                    pending.get_mut(&operand.node.key()).expect("every use was counted");
                *awaited -= 1;
                if *awaited == 0 {
                    let totals = totals.take().into_iter().flat_map(|totals| *totals);
                    let gradients: Result<SmallVec<_>> = totals.map(|total| total.finish()).collect();
                    ready.push((operand.node.clone(), gradients?));
                }
            }
            // Short branches go first. They would otherwise hold a gradient of their layer's full size to the end.
            ready[waiting..].sort_by_key(|(node, _)| Reverse(node.depth));
        }
        Ok(Self(found))
    }

    /// The gradient of a parameter, in its working dtype, unless the loss does not depend on it.
    pub fn take(&mut self, parameter: &Node<B>) -> Option<Array<B>> {
        self.0.remove(&parameter.key())
    }
}
