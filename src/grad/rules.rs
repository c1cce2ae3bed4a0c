//! The derivatives of the primitives that move or combine elements.
//!
//! Each function takes what the forward pass has, saves the least that it can, and returns the rule.

use smallvec::SmallVec;

use super::complex::conjugate;
use super::graph::{Origin, Rule, Source, Step};
use super::products;
use crate::backend::{Array, Backend, Lookup, Packed, PackedProduct, ReduceOp, ScanOp, Term, UnaryOp};
use crate::error::Result;
use crate::storage::{AxisSet, Dims, Layout, Span, View};

/// The rule of an op with one operand, from the formula of its gradient.
pub fn single<B: Backend>(
    formula: impl Fn(Array<B>) -> Result<Array<B>> + Send + Sync + 'static,
) -> Box<dyn Rule<B>> {
    Box::new(move |step: &mut Step<'_, B>| {
        let g = formula(step.gradient())?;
        step.add(0, g)
    })
}

/// A view of a gradient that goes on to be written to. A small one is copied, or that write would copy the whole.
fn part_of<B: Backend>(g: &Array<B>, view: View<'_>) -> Result<Array<B>> {
    let part = B::view(g.clone(), view);
    if part.len() <= g.len() / 2 { B::copy(&part) } else { Ok(part) }
}

/// The operands are the target and the value.
pub fn assign<B: Backend>(region: &[Span]) -> Box<dyn Rule<B>> {
    let region = SmallVec::<[Span; 6]>::from_slice(region);
    Box::new(move |step: &mut Step<'_, B>| {
        let mut g = step.gradient();
        step.add_with(1, || part_of(&g, View::Slice(&region)))?;
        // Nothing reaches what was overwritten.
        step.add_with(0, || {
            let zeros = g.zeros(&region.iter().map(|span| span.len).collect::<Dims>())?;
            B::assign(&mut g, &region, &zeros).map(|()| g)
        })
    })
}

/// The operands are the target and the values.
pub fn add_at<B: Backend>(region: &Layout, lookup: Option<Lookup<B>>) -> Box<dyn Rule<B>> {
    let region = region.clone();
    Box::new(move |step: &mut Step<'_, B>| {
        let g = step.gradient().contiguous()?;
        step.add_with(1, || match &lookup {
            Some(Lookup { axis, indices }) => {
                B::gather(&B::view(g.clone(), View::Region(&region)), *axis, indices)
            }
            None => part_of(&g, View::Region(&region)),
        })?;
        step.add(0, g)
    })
}

pub fn gather<B: Backend>(lookup: Lookup<B>) -> Box<dyn Rule<B>> {
    Box::new(move |step: &mut Step<'_, B>| {
        let g = step.gradient();
        step.add_at_indices(0, lookup.clone(), g)
    })
}

pub fn concat<B: Backend>(parts: &[Array<B>], axis: usize) -> Box<dyn Rule<B>> {
    let lengths: Dims = parts.iter().map(|part| part.dims()[axis]).collect();
    Box::new(move |step: &mut Step<'_, B>| {
        let (g, mut start) = (step.gradient(), 0);
        for (part, &len) in lengths.iter().enumerate() {
            step.add_with(part, || Ok(g.clone().narrow(axis, start, len)))?;
            start += len;
        }
        Ok(())
    })
}

/// The operands are the two branches.
pub fn select<B: Backend>(mask: Array<B>) -> Box<dyn Rule<B>> {
    Box::new(move |step: &mut Step<'_, B>| {
        let g = step.gradient();
        step.add_with(0, || Term::of(&g).if_else(Term::of(&mask), 0.0).0)?;
        step.add_with(1, || Term::new(g).unless(Term::of(&mask), 0.0).0)
    })
}

/// The rule of a reduction of `x` to `y`, from the formula that turns `[g, x, y]` into the gradient by `x`.
///
/// Sliding windows and broadcasts show far more elements than they hold. They go through the formula a block of
/// lanes at a time, so that its temporaries are smaller than what they hold.
pub fn reduction<B: Backend>(
    x: Array<B>,
    axes: AxisSet,
    y: &Array<B>,
    formula: impl Fn([&Array<B>; 3]) -> Result<Array<B>> + Send + Sync + 'static,
) -> Box<dyn Rule<B>> {
    // A smaller block would not repay starting its kernels.
    let least_block = if B::HOST.is_some() { 1 << 14 } else { 1 << 24 };
    let y = y.clone();
    Box::new(move |step: &mut Step<'_, B>| {
        let (g, held) = (step.gradient(), step.underlying_len(0));
        let longest = (0..x.rank()).filter(|&axis| !axes.contains(axis)).max_by_key(|&axis| x.dims()[axis]);
        let Some(axis) = longest.filter(|_| x.len() > held.max(least_block)) else {
            return step.add(0, formula([&g, &x, &y])?);
        };
        let len = x.dims()[axis];
        let block = (least_block.max(held / 8) / (x.len() / len)).max(1);
        (0..len).step_by(block).try_for_each(|start| {
            let span = Span::new(start, block.min(len - start));
            let parts = [&g, &x, &y].map(|whole| whole.clone().slice_axis(axis, span));
            step.add_to_slice(0, &span.along(axis, x.dims()), formula(parts.each_ref())?)
        })
    })
}

pub fn reduce<B: Backend>(op: ReduceOp, x: Array<B>, axes: AxisSet, y: &Array<B>) -> Box<dyn Rule<B>> {
    match op {
        ReduceOp::Sum => {
            let dims = x.layout.dims;
            single(move |g| g.broadcast(&dims))
        }
        ReduceOp::Prod => reduction(x, axes, y, move |[g, x, _]| products::prod_backward(g.clone(), x, axes)),
        // Equal extremes share the gradient evenly, as with PyTorch's `amax`.
        ReduceOp::Max | ReduceOp::Min => reduction(x, axes, y, move |[g, x, y]| {
            let won = (Term::of(x).equal(Term::of(y)) | Term::of(x).unary(UnaryOp::IsNan)).0?;
            let winners = won.reduce(ReduceOp::Sum, axes)?.cast(g.dtype)?;
            (Term::of(g) / Term::new(winners)).if_else(Term::new(won), 0.0).0
        }),
        ReduceOp::ArgMax | ReduceOp::ArgMin | ReduceOp::Any | ReduceOp::All => {
            unreachable!("integers and `bool` are not traced")
        }
    }
}

pub fn scan<B: Backend>(op: ScanOp, x: Array<B>, axis: usize) -> Box<dyn Rule<B>> {
    match op {
        ScanOp::Sum => single(move |g: Array<B>| Ok(B::scan(ScanOp::Sum, &g.flip(axis), axis)?.flip(axis))),
        ScanOp::Prod => single(move |g| products::cumprod_backward(g, &x, axis)),
    }
}

/// What the gradient of one operand of a matrix product needs.
struct Factor<B: Backend> {
    /// The other operand, transposed.
    other: Array<B>,
    /// The batch axes along which this operand is broadcast.
    repeated: AxisSet,
    /// A weight is often used transposed. Its gradient is then made transposed too, and ends up contiguous.
    by_columns: bool,
}

impl<B: Backend> Factor<B> {
    fn new(x: &Array<B>, origin: &Origin<B>, other: &Array<B>) -> Self {
        let rows = x.rank() - 2;
        Self {
            other: other.clone().transpose(),
            repeated: origin.repeated_axes().iter().filter(|&axis| axis < rows).collect(),
            by_columns: x.layout.strides[rows] == 1 && x.layout.strides[rows + 1] != 1,
        }
    }

    fn product(&self, mut a: Array<B>, mut b: Array<B>) -> Result<Array<B>> {
        let (rows, columns) = (a.rank() - 2, a.rank() - 1);
        let (m, k, n) = (a.dims()[rows], a.dims()[columns], b.dims()[columns]);
        // The sum of a batch of products is one product with a longer inner axis. That may copy the factors, so it
        // pays only if they are smaller than their product.
        if self.repeated != AxisSet::EMPTY && m * n > k.saturating_mul(m + n) {
            (a, b) = (a.merge_into(self.repeated, columns)?, b.merge_into(self.repeated, rows)?);
        }
        if self.by_columns {
            B::matmul(&b.transpose(), &a.transpose()).map(Array::transpose)
        } else {
            B::matmul(&a, &b)
        }
    }
}

pub fn matmul<B: Backend>([a, b]: [&Array<B>; 2], [of_a, of_b]: [&Source<B>; 2]) -> Box<dyn Rule<B>> {
    let (left, right) = (
        of_a.as_ref().map(|origin| Factor::new(a, origin, b)),
        of_b.as_ref().map(|origin| Factor::new(b, origin, a)),
    );
    let dtype = a.product_dtype(b);
    Box::new(move |step: &mut Step<'_, B>| {
        let g = step.gradient().cast(dtype)?;
        if let Some(left) = &left {
            step.add(0, left.product(g.clone(), conjugate(left.other.clone())?)?)?;
        }
        right.as_ref().map_or(Ok(()), |right| step.add(1, right.product(conjugate(right.other.clone())?, g)?))
    })
}

/// The rounding of the input counts as the identity, and a gradient is never rounded.
pub fn packed_matmul<B: Backend>(weight: &Packed, product: PackedProduct) -> Box<dyn Rule<B>> {
    let weight = weight.clone();
    let back = if product == PackedProduct::Adjoint { PackedProduct::Exact } else { PackedProduct::Adjoint };
    single(move |g| B::packed_matmul(&g, &weight, back))
}
