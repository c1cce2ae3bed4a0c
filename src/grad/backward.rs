//! The pass that walks the graph from a loss back to the parameters.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use smallvec::SmallVec;

use super::graph::{Call, Kind, Node, Source, Sources, Step, Totals, pass_on};
use crate::backend::{Array, Backend};
use crate::error::{Result, ensure};

/// The nodes that a loss depends on, numbered from its own, which is 0.
struct Plan {
    /// For each node, the uses of its results whose rules have yet to run.
    awaited: Vec<usize>,
    /// The numbers of every node's operands, end to end. That of a constant is never read.
    operands: Vec<usize>,
    /// Where each node's operands start.
    starts: Vec<usize>,
}

impl Plan {
    fn new<B: Backend>(loss: &Node<B>) -> Self {
        let (mut nodes, mut numbers) = (vec![loss], HashMap::new());
        let mut plan = Self { awaited: vec![0], operands: Vec::new(), starts: Vec::new() };
        while let Some(&node) = nodes.get(plan.starts.len()) {
            plan.starts.push(plan.operands.len());
            for operand in &node.operands {
                let Some(operand) = operand else {
                    plan.operands.push(0);
                    continue;
                };
                let mut add = || {
                    nodes.push(&operand.node);
                    plan.awaited.push(0);
                    nodes.len() - 1
                };
                // A node with one owner is met only once.
                let is_shared = Arc::strong_count(&operand.node) > 1;
                let number =
                    if is_shared { *numbers.entry(operand.node.key()).or_insert_with(add) } else { add() };
                plan.awaited[number] += 1;
                plan.operands.push(number);
            }
        }
        plan
    }
}

/// The gradients that a backward pass found. The caller keeps its parameters' nodes alive.
pub struct Gradients<B: Backend>(HashMap<usize, Array<B>>);

impl<B: Backend> Gradients<B> {
    /// Walks back from some values, each given with its own gradient, and frees each node as it leaves it.
    pub fn of(ends: impl IntoIterator<Item = (Source<B>, Array<B>)>, call: &Arc<Call>) -> Result<Self> {
        let mut found = HashMap::new();
        let (ends, seeds): (Sources<B>, SmallVec<[_; 1]>) = ends.into_iter().unzip();
        let Some(root) = Node::op(&seeds, ends, || Box::new(pass_on)) else {
            return Ok(Self(found));
        };
        let mut plan = Plan::new(&root);
        let mut totals: Vec<Totals<B>> = plan.starts.iter().map(|_| Totals::default()).collect();
        totals[0] = root.empty_totals();
        totals[0].iter_mut().zip(seeds).try_for_each(|(total, seed)| total.add(seed))?;
        let mut ready = vec![(root, 0)];
        while let Some((node, number)) = ready.pop() {
            let mut own = std::mem::take(&mut totals[number]);
            own.iter_mut().try_for_each(|total| total.settle())?;
            let numbers = &plan.operands[plan.starts[number]..][..node.operands.len()];
            let mut step = Step { own, operands: &node.operands, numbers, totals: &mut totals };
            match &node.kind {
                _ if step.own.iter().all(|total| total.is_empty()) => {}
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
            let waiting = ready.len();
            for (operand, &number) in node.operands.iter().zip(numbers) {
                let Some(operand) = operand else { continue };
                plan.awaited[number] -= 1;
                if plan.awaited[number] == 0 {
                    ready.push((operand.node.clone(), number));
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
