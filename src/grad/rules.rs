//! The derivatives of the primitives that move or combine elements.
//!
//! Each function takes what the forward pass has, saves the least that it can, and returns the rule.

use smallvec::SmallVec;

use super::graph::Rule;
use super::term::Term;
use crate::backend::{Array, Backend, BackwardOp, ReduceOp, ScanOp, UnaryOp};
use crate::dtype::{BinaryOp, Scalar};
use crate::error::Result;
use crate::storage::{AxisSet, Dims, Span, View};

type Spans = SmallVec<[Span; 6]>;

/// `source` is the shape that the view was taken of.
pub fn view<B: Backend>(view: View<'_>, source: &[usize]) -> Box<dyn Rule<B>> {
    let source = Dims::from_slice(source);
    match view {
        View::Reshape(_) => Box::new(move |g: Array<B>| g.reshape(&source)),
        View::Permute(order) => {
            let mut inverse: Dims = (0..order.len()).collect();
            inverse.sort_unstable_by_key(|&axis| order[axis]);
            Box::new(move |g: Array<B>| Ok(g.permute(&inverse)))
        }
        View::Slice(spans) => {
            let spans = Spans::from_slice(spans);
            Box::new(move |g: Array<B>| {
                let mut whole = g.zeros(&source)?;
                B::assign(&mut whole, &spans, &g).map(|()| whole)
            })
        }
        View::Broadcast(dims) => {
            let lead = dims.len() - source.len();
            let own = |axis: usize| axis.checked_sub(lead).map_or(1, |axis| source[axis]);
            let stretched: AxisSet = (0..dims.len()).filter(|&axis| own(axis) != dims[axis]).collect();
            Box::new(move |g: Array<B>| g.reduce(ReduceOp::Sum, stretched)?.reshape(&source))
        }
        View::Windows { axis, size, step } => Box::new(move |g: Array<B>| {
            let (mut dims, mut along) = (source.clone(), Dims::from_elem(1, source.len()));
            dims[axis] = g.dims()[axis] * size;
            along[axis] = dims[axis];
            let positions = (0..dims[axis]).map(|at| (at / size * step + at % size) as i64);
            let positions = g.constant(Array::from_iter(&along, positions)?)?.broadcast(&dims)?;
            let g = g.move_axis(source.len(), axis + 1).reshape(&dims)?;
            B::scatter_add(g.zeros(&source)?, axis, &positions, &g)
        }),
    }
}

/// For the target of `assign`: nothing reaches what was overwritten.
pub fn overwritten<B: Backend>(region: &[Span]) -> impl Rule<B> + use<B> {
    let region = Spans::from_slice(region);
    move |mut g: Array<B>| {
        let zeros = g.zeros(&region.iter().map(|span| span.len).collect::<Dims>())?;
        B::assign(&mut g, &region, &zeros).map(|()| g)
    }
}

/// For a value that became a region of the result.
pub fn written<B: Backend>(region: &[Span]) -> impl Rule<B> + use<B> {
    let region = Spans::from_slice(region);
    move |g: Array<B>| Ok(g.slice(&region))
}

/// For the branch of `select` that is taken where the mask is `side`.
pub fn branch<B: Backend>(mask: &Array<B>, side: bool) -> impl Rule<B> + use<B> {
    let mask = mask.clone();
    move |g: Array<B>| {
        let zero = g.zeros(&[])?;
        if side { mask.clone().select(g, zero) } else { mask.clone().select(zero, g) }
    }
}

pub fn reduce<B: Backend>(op: ReduceOp, x: &Array<B>, axes: AxisSet, y: &Array<B>) -> Box<dyn Rule<B>> {
    if op == ReduceOp::Sum {
        let (dims, dtype) = (Dims::from_slice(x.dims()), x.dtype);
        return Box::new(move |g: Array<B>| g.cast(dtype)?.broadcast(&dims));
    }
    let (x, y) = (x.clone(), y.clone());
    if op == ReduceOp::Prod {
        return Box::new(move |g| (Term(products_of_others(&x, axes)) * Term::new(g)).0);
    }
    // Equal extremes share the gradient evenly, as with PyTorch's `amax`.
    Box::new(move |g| {
        let won = (Term::of(&x).equal(Term::of(&y)) | Term::of(&x).unary(UnaryOp::IsNan)).0?;
        let winners = won.reduce(ReduceOp::Sum, axes)?.cast(g.dtype.working())?;
        (Term::new(g) / Term::new(winners)).if_else(Term::new(won), 0.0).0
    })
}

/// The elements of `x` moved `by` places towards the start of an axis, or with `back` towards its end.
fn shifted<B: Backend>(x: &Array<B>, axis: usize, by: usize, back: bool, fill: f64) -> Result<Array<B>> {
    let (mut band, len) = (Dims::from_slice(x.dims()), x.dims()[axis]);
    let by = by.min(len);
    band[axis] = by;
    let band = x.scalar(Scalar::Float(fill))?.broadcast(&band)?;
    let kept = x.clone().narrow(axis, if back { 0 } else { by }, len - by);
    B::concat(&if back { [band, kept] } else { [kept, band] }, axis)
}

/// The product of the elements before each one along an axis.
fn products_before<B: Backend>(x: &Array<B>, axis: usize) -> Result<Array<B>> {
    B::scan(ScanOp::Prod, &shifted(x, axis, 1, true, 1.0)?, axis)
}

/// The product of the other elements along `axes`, for each. It never divides, so zeros need no care.
fn products_of_others<B: Backend>(x: &Array<B>, axes: AxisSet) -> Result<Array<B>> {
    let x = Term::of(x).0?;
    let mut others = x.scalar(Scalar::Float(1.0))?.broadcast(x.dims())?;
    let mut lanes = x;
    for axis in axes.iter() {
        let after = products_before(&lanes.clone().flip(axis), axis)?.flip(axis);
        others = (Term(products_before(&lanes, axis)) * Term::new(after) * Term::new(others)).0?;
        lanes = lanes.reduce(ReduceOp::Prod, AxisSet::one(axis))?;
    }
    Ok(others)
}

pub fn scan<B: Backend>(op: ScanOp, x: &Array<B>, axis: usize) -> Box<dyn Rule<B>> {
    if op == ScanOp::Sum {
        return Box::new(move |g: Array<B>| Ok(B::scan(ScanOp::Sum, &g.flip(axis), axis)?.flip(axis)));
    }
    // Element `k` gets the product before it, times `s[k] = g[k] + x[k + 1] * s[k + 1]`. Doubling the reach
    // of that recurrence solves it in log n steps, with no division.
    let x = x.clone();
    Box::new(move |mut sums: Array<B>| {
        let (mut factors, mut reach) = (shifted(&x, axis, 1, false, 0.0)?, 1);
        while reach < x.dims()[axis] {
            let ahead = |of: &Array<B>| Term(shifted(of, axis, reach, false, 0.0)) * Term::of(&factors);
            (sums, factors) = ((ahead(&sums) + Term::new(sums)).0?, ahead(&factors).0?);
            reach *= 2;
        }
        products_before(&x, axis)?.binary(BinaryOp::Mul, sums)
    })
}

pub fn gather<B: Backend>(source: &[usize], axis: usize, indices: &Array<B>) -> impl Rule<B> + use<B> {
    let (source, indices) = (Dims::from_slice(source), indices.clone());
    move |g: Array<B>| B::scatter_add(g.zeros(&source)?, axis, &indices, &g)
}

/// For the left or right operand `x` of a product with `other`.
pub fn matmul<B: Backend>(x: &Array<B>, other: &Array<B>, is_left: bool) -> impl Rule<B> + use<B> {
    let other = other.clone().transpose();
    // A weight is often used transposed. Its gradient is then made transposed too, and ends up contiguous.
    let by_columns = x.layout.strides[x.rank() - 2] == 1 && x.layout.strides[x.rank() - 1] != 1;
    move |g: Array<B>| {
        let [a, b] = if is_left { [g, other.clone()] } else { [other.clone(), g] };
        if by_columns {
            B::matmul(&b.transpose(), &a.transpose()).map(Array::transpose)
        } else {
            B::matmul(&a, &b)
        }
    }
}

pub fn softmax<B: Backend>(y: &Array<B>, axis: usize) -> impl Rule<B> + use<B> {
    let last = y.rank() - 1;
    let y = y.clone().move_axis(axis, last);
    move |g: Array<B>| {
        let g = g.move_axis(axis, last);
        let found = B::backward(BackwardOp::Softmax, &g, &y).unwrap_or_else(|| {
            let expected = (Term::of(&g) * Term::of(&y)).sum(AxisSet::one(last));
            ((Term::new(g) - expected) * Term::of(&y)).0
        });
        Ok(found?.move_axis(last, axis))
    }
}

pub fn log_softmax<B: Backend>(y: &Array<B>, axis: usize) -> impl Rule<B> + use<B> {
    let y = y.clone();
    move |g: Array<B>| {
        let spread = Term::of(&y).unary(UnaryOp::Exp) * Term::of(&g).sum(AxisSet::one(axis));
        (Term::new(g) - spread).0
    }
}

/// `x` normalised along its last axis, which is cheaper to make again than to keep.
fn normalized<B: Backend>(x: &Array<B>, eps: f64) -> Result<Array<B>> {
    let row = |value| x.scalar(Scalar::Float(value))?.broadcast(&x.dims()[x.rank() - 1..]);
    B::layer_norm(x, &row(1.0)?, &row(0.0)?, eps)
}

pub fn layer_norm_input<B: Backend>(x: &Array<B>, gain: &Array<B>, eps: f64) -> impl Rule<B> + use<B> {
    let (x, gain, last) = (x.clone(), gain.clone(), AxisSet::one(x.rank() - 1));
    move |g: Array<B>| {
        let g = g.binary(BinaryOp::Mul, gain.clone())?;
        B::backward(BackwardOp::LayerNorm { eps }, &g, &x).unwrap_or_else(|| {
            let centred = (Term::of(&x) - Term::of(&x).mean(last)).0?;
            let scale = (Term::of(&centred).square().mean(last) + eps).unary(UnaryOp::Rsqrt).0?;
            let unit = centred.binary(BinaryOp::Mul, scale.clone())?;
            let (mean, along_unit) = (Term::of(&g).mean(last), (Term::of(&g) * Term::of(&unit)).mean(last));
            ((Term::new(g) - mean - Term::new(unit) * along_unit) * Term::new(scale)).0
        })
    }
}

pub fn layer_norm_gain<B: Backend>(x: &Array<B>, eps: f64) -> impl Rule<B> + use<B> {
    let x = x.clone();
    move |g: Array<B>| layer_norm_bias(normalized(&x, eps)?.binary(BinaryOp::Mul, g)?)
}

pub fn layer_norm_bias<B: Backend>(g: Array<B>) -> Result<Array<B>> {
    let leading = AxisSet::all(g.rank() - 1);
    Ok(g.reduce(ReduceOp::Sum, leading)?.squeeze(leading))
}
