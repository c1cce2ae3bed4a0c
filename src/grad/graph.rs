//! The record of how each value was made.
//!
//! There is no tape: a tensor owns its node, and a node owns those that it came from. So whatever no loss can
//! depend on any more is freed at once. A view has no node. It is a region of a node's result, so that its gradient
//! goes straight to the elements that it shows, through any number of views.

use std::sync::{Arc, Weak};

use smallvec::{SmallVec, smallvec};

use super::total::Total;
use crate::backend::{Array, Backend, Lookup};
use crate::dtype::DType;
use crate::error::Result;
use crate::storage::{AxisSet, Dims, Layout, Span, View};

/// Turns the gradients of an op's results into those of its operands, in one call. It holds just what it needs for
/// that: operands, results, or by-products of the forward pass.
pub trait Rule<B: Backend>: Fn(&mut Step<'_, B>) -> Result<()> + Send + Sync + 'static {}

impl<B: Backend, F: Fn(&mut Step<'_, B>) -> Result<()> + Send + Sync + 'static> Rule<B> for F {}

/// One call of `value_and_grad`, for as long as it lives.
pub struct Call;

pub enum Kind<B: Backend> {
    /// Holds the call that differentiates by it, while that runs.
    Parameter(Weak<Call>),
    Op(Box<dyn Rule<B>>),
}

/// A parameter, or an op whose results depend on one.
pub struct Node<B: Backend> {
    pub kind: Kind<B>,
    pub operands: Sources<B>,
    /// The length of the longest path to a parameter.
    pub depth: usize,
    results: SmallVec<[(DType, Dims); 1]>,
}

/// A value that depends on the parameters: one result of a node, or a view of it.
#[derive(Clone)]
pub struct Origin<B: Backend> {
    pub node: Arc<Node<B>>,
    result: usize,
    /// Where the view's elements would lie if the result were contiguous.
    region: Option<Arc<Layout>>,
}

/// A value's origin, or `None` if it is a constant.
pub type Source<B> = Option<Origin<B>>;

pub type Sources<B> = SmallVec<[Source<B>; 2]>;

impl<B: Backend> Node<B> {
    pub fn parameter(x: &Array<B>, call: &Arc<Call>) -> Arc<Self> {
        let (kind, results) =
            (Kind::Parameter(Arc::downgrade(call)), smallvec![(x.dtype, x.layout.dims.clone())]);
        Arc::new(Self { kind, operands: Sources::new(), depth: 0, results })
    }

    /// If all the operands are constants there is no node, and `rule` is not called, so nothing is saved.
    pub fn op(
        results: &[Array<B>],
        operands: Sources<B>,
        rule: impl FnOnce() -> Box<dyn Rule<B>>,
    ) -> Option<Arc<Self>> {
        let depth = 1 + operands.iter().flatten().map(|operand| operand.node.depth).max()?;
        let results = results.iter().map(|y| (y.dtype, Dims::from_slice(y.dims()))).collect();
        Some(Arc::new(Self { kind: Kind::Op(rule()), operands, depth, results }))
    }

    /// Tells live nodes apart.
    pub fn key(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    pub fn empty_totals(&self) -> Totals<B> {
        self.results.iter().map(|(dtype, dims)| Total::new(*dtype, dims)).collect()
    }
}

/// Frees the nodes behind this one in a loop. Recursion would overflow the stack on a long chain.
impl<B: Backend> Drop for Node<B> {
    fn drop(&mut self) {
        let mut operands = std::mem::take(&mut self.operands);
        while let Some(operand) = operands.pop() {
            if let Some(mut node) = operand.and_then(|operand| Arc::into_inner(operand.node)) {
                operands.append(&mut node.operands);
            }
        }
    }
}

impl<B: Backend> Origin<B> {
    pub fn new(node: Arc<Node<B>>, result: usize) -> Self {
        Self { node, result, region: None }
    }

    /// The origin of a view of `x`, whose own origin this is.
    pub fn view(self, x: &Array<B>, view: View<'_>) -> Self {
        let fits = |region: &Layout| match view {
            View::Reshape(dims) => region.is_contiguous() || region.reshaped_strides(dims).is_some(),
            View::Region(_) => region.is_contiguous(),
            View::Permute(_) | View::Slice(_) | View::Broadcast(_) | View::Windows { .. } => true,
        };
        let (base, region) =
            match self.region.as_deref().filter(|region| fits(region)).map(|own| own.view(view)) {
                Some(region) => (self, region),
                None => (self.whole(x), Layout::row_major(x.dims(), 0).view(view)),
            };
        Self { region: Some(Arc::new(region)), ..base }
    }

    /// An origin for `x` that is a whole result, which takes a node if this is a view.
    pub fn whole(self, x: &Array<B>) -> Self {
        if self.region.is_none() {
            return self;
        }
        let node = Node::op(std::slice::from_ref(x), smallvec![Some(self)], || Box::new(pass_on));
        Self::new(node.expect("its operand is traced"), 0)
    }

    /// The axes along which this view shows the same elements.
    pub fn repeated_axes(&self) -> AxisSet {
        self.region.as_deref().map_or(AxisSet::EMPTY, Layout::repeated_axes)
    }
}

/// A total for each result of a node, or none until the first contribution comes.
pub type Totals<B> = Box<[Total<B>]>;

/// What a rule works with. Operands are numbered as the op recorded them.
pub struct Step<'a, B: Backend> {
    /// The gradients of the op's results, which are settled.
    pub own: Totals<B>,
    pub operands: &'a [Source<B>],
    /// The place of each operand's node in `totals`.
    pub numbers: &'a [usize],
    pub totals: &'a mut [Totals<B>],
}

impl<B: Backend> Step<'_, B> {
    /// Takes the gradient of the op's only result, in that result's working dtype.
    pub fn gradient(&mut self) -> Array<B> {
        self.gradient_of(0).expect("a rule runs only if a result has a gradient")
    }

    /// Takes the gradient of one of several results, unless the loss does not depend on it.
    pub fn gradient_of(&mut self, result: usize) -> Option<Array<B>> {
        self.own[result].take()
    }

    /// Whether an operand depends on the parameters. A gradient of any other is ignored.
    pub fn wants(&self, operand: usize) -> bool {
        self.operands[operand].is_some()
    }

    fn total(&mut self, operand: usize) -> Option<(&mut Total<B>, Option<&Layout>)> {
        let Origin { node, result, region } = self.operands[operand].as_ref()?;
        let totals = &mut self.totals[self.numbers[operand]];
        if totals.is_empty() {
            *totals = node.empty_totals();
        }
        Some((&mut totals[*result], region.as_deref()))
    }

    /// Adds to an operand's gradient. Along the operand's repeated axes, `g` may have been summed already.
    pub fn add(&mut self, operand: usize, g: Array<B>) -> Result<()> {
        match self.total(operand) {
            Some((total, None)) => total.add(g),
            Some((total, Some(region))) => total.add_to_region(region, g),
            None => Ok(()),
        }
    }

    /// As [`Self::add`], computing the gradient only if it is wanted.
    pub fn add_with(&mut self, operand: usize, g: impl FnOnce() -> Result<Array<B>>) -> Result<()> {
        if self.wants(operand) { self.add(operand, g()?) } else { Ok(()) }
    }

    /// Adds to a slice of the gradient of an operand that is a view.
    pub fn add_to_slice(&mut self, operand: usize, spans: &[Span], g: Array<B>) -> Result<()> {
        let Some((total, region)) = self.total(operand) else { return Ok(()) };
        total.add_to_region(&region.expect("the operand is a view").view(View::Slice(spans)), g)
    }

    /// The elements of the result that an operand is, or is a view of.
    pub fn underlying_len(&self, operand: usize) -> usize {
        let len = |origin: &Origin<B>| origin.node.results[origin.result].1.iter().product();
        self.operands[operand].as_ref().map_or(0, len)
    }

    /// Adds to the positions of an operand's gradient that `lookup` gives.
    pub fn add_at_indices(&mut self, operand: usize, lookup: Lookup<B>, g: Array<B>) -> Result<()> {
        self.total(operand).map_or(Ok(()), |(total, region)| total.add_at_indices(region, lookup, g))
    }
}

/// The rule of an op that leaves the values of each operand as they are.
pub fn pass_on<B: Backend>(step: &mut Step<'_, B>) -> Result<()> {
    (0..step.operands.len())
        .try_for_each(|operand| step.gradient_of(operand).map_or(Ok(()), |g| step.add(operand, g)))
}
