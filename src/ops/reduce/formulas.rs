//! What each reduction computes, on arrays and on inline elements.

use crate::backend::{Array, Backend, ReduceOp, SortOrder, UnaryOp};
use crate::dtype::BinaryOp::{Add, Div, Mul, Sub};
use crate::dtype::{Comparison, DType, Element, Scalar, convert};
use crate::error::{Result, ensure};
use crate::ops::precision::widened;
use crate::storage::{AxisSet, Dims};
use crate::tensor::inline;

#[derive(Clone, Copy)]
pub enum Reduction {
    Primitive(ReduceOp),
    Mean,
    Var { ddof: usize },
    Std { ddof: usize },
    LogSumExp,
    Norm,
    Quantile(f64),
}

impl Reduction {
    /// Refuses to pick an element from none, and a quantile that is not one.
    #[inline]
    pub(super) fn check(self, dims: &[usize], axes: AxisSet) -> Result<()> {
        if let Self::Primitive(ReduceOp::Max | ReduceOp::Min | ReduceOp::ArgMax | ReduceOp::ArgMin) = self {
            let empty = axes.iter().find(|&axis| dims[axis] == 0);
            ensure!(empty.is_none(), Shape, "axis {} of shape {dims:?} is empty", empty.unwrap_or(0));
        }
        if let Self::Quantile(q) = self {
            ensure!((0.0..=1.0).contains(&q), Value, "`q` must be from 0 to 1, but is {q}");
        }
        Ok(())
    }

    /// Reduces `axes` to a result of `dtype`, and leaves them at length 1 if `keep`.
    pub fn run<B: Backend>(self, x: Array<B>, axes: AxisSet, keep: bool, dtype: DType) -> Result<Array<B>> {
        self.check(x.dims(), axes)?;
        let kept = match self {
            Self::Primitive(op @ (ReduceOp::ArgMax | ReduceOp::ArgMin)) => position_of(op, x, axes),
            Self::Primitive(op) => x.reduce(op, axes),
            Self::Mean => mean(x, axes),
            Self::Var { ddof } => variance(widened(x)?, axes, ddof),
            Self::Std { ddof } => root(variance(widened(x)?, axes, ddof)?),
            Self::LogSumExp => logsumexp(widened(x)?, axes),
            Self::Norm => norm(widened(x)?, axes),
            Self::Quantile(q) => quantile(widened(x)?, axes, q),
        }?
        .cast(dtype)?;
        Ok(if keep { kept } else { kept.squeeze(axes) })
    }

    /// Reduces all the elements of an inline tensor that has passed `check`.
    #[inline(always)]
    pub fn run_inline<T: Element, U: Element>(self, elements: &[T]) -> U {
        let extreme = |op| inline::extreme(matches!(op, ReduceOp::Max | ReduceOp::ArgMax), elements);
        match self {
            Self::Primitive(ReduceOp::Sum | ReduceOp::Any) => inline::total(Add, elements),
            Self::Primitive(ReduceOp::Prod | ReduceOp::All) => inline::total(Mul, elements),
            Self::Primitive(op @ (ReduceOp::Max | ReduceOp::Min)) => convert(&elements[extreme(op)]),
            Self::Primitive(op @ (ReduceOp::ArgMax | ReduceOp::ArgMin)) => convert(&extreme(op)),
            Self::Mean => U::from_scalar(inline::mean(elements)),
            Self::Var { ddof } => convert(&inline::variance(elements, ddof)),
            Self::Std { ddof } => convert(&inline::variance(elements, ddof).sqrt()),
            Self::LogSumExp => convert(&inline::logsumexp(elements)),
            Self::Norm => convert(&inline::norm(elements)),
            Self::Quantile(q) => convert(&inline::quantile(elements, q)),
        }
    }
}

/// The position of the extreme among the elements of `axes`, counted in row-major order.
fn position_of<B: Backend>(op: ReduceOp, x: Array<B>, axes: AxisSet) -> Result<Array<B>> {
    if axes.iter().count() == 1 {
        return x.reduce(op, axes);
    }
    let (kept, lanes) = (axes.collapse(x.dims()), merged(x, axes)?);
    lanes.reduce(op, AxisSet::one(lanes.rank() - 1))?.reshape(&kept)
}

/// `x` with all of `axes` merged into a last one.
fn merged<B: Backend>(x: Array<B>, axes: AxisSet) -> Result<Array<B>> {
    let mut dims = axes.remove(x.dims());
    dims.push(axes.len_in(x.dims()));
    let order: Dims = (0..x.rank()).filter(|&axis| !axes.contains(axis)).chain(axes.iter()).collect();
    x.permute(&order).reshape(&dims)
}

fn quantile<B: Backend>(x: Array<B>, axes: AxisSet, q: f64) -> Result<Array<B>> {
    let (kept, len) = (axes.collapse(x.dims()), axes.len_in(x.dims()));
    if len == 0 {
        return x.mean(axes);
    }
    let lanes = merged(x, axes)?;
    let (last, place) = (lanes.rank() - 1, q * (len - 1) as f64);
    let order = B::argsort(&lanes, last, SortOrder::Ascending, len)?;
    let ranked = |rank: usize| B::gather(&lanes, last, &order.clone().narrow(last, rank.min(len - 1), 1));
    let (low, high, top) = (ranked(place as usize)?, ranked(place.ceil() as usize)?, ranked(len)?);
    let share = |x: &Array<B>, share: f64| x.clone().binary_scalar(Mul, Scalar::Float(share));
    let between = share(&low, 1.0 - place.fract())?.binary(Add, share(&high, place.fract())?)?;
    let found = low.clone().compare(Comparison::Equal, high)?.select(low, between)?;
    // NaN sorts last.
    top.clone().unary(UnaryOp::IsNan)?.select(top, found)?.reshape(&kept)
}

fn mean<B: Backend>(x: Array<B>, axes: AxisSet) -> Result<Array<B>> {
    match (x.dtype.is_integer(), x.dtype.accumulator() == x.dtype) {
        (false, _) => x.mean(axes),
        // A sum in the dtype itself could wrap.
        (true, true) => widened(x)?.mean(axes),
        (true, false) => {
            let count = Scalar::Unsigned(axes.len_in(x.dims()) as u64);
            widened(x.reduce(ReduceOp::Sum, axes)?)?.binary_scalar(Div, count)
        }
    }
}

/// Centres first: the mean of the squares less the square of the mean cancels badly.
fn variance<B: Backend>(x: Array<B>, axes: AxisSet, ddof: usize) -> Result<Array<B>> {
    let divisor = Scalar::Unsigned(axes.len_in(x.dims()).saturating_sub(ddof) as u64);
    let mean = x.mean(axes)?;
    x.binary(Sub, mean)?.unary(UnaryOp::Square)?.reduce(ReduceOp::Sum, axes)?.binary_scalar(Div, divisor)
}

/// The square root of a sum of squares. Where that is zero, so is the gradient, which would otherwise be NaN.
fn root<B: Backend>(squares: Array<B>) -> Result<Array<B>> {
    let zero = squares.zeros(&[])?;
    squares.clone().compare(Comparison::Equal, zero.clone())?.select(zero, squares)?.unary(UnaryOp::Sqrt)
}

/// The greatest element along `axes`, or zero if there is none, as a constant.
fn top<B: Backend>(x: &Array<B>, axes: AxisSet) -> Result<Array<B>> {
    if x.len() == 0 { x.zeros(&[]) } else { B::detach(x.clone()).reduce(ReduceOp::Max, axes) }
}

fn logsumexp<B: Backend>(x: Array<B>, axes: AxisSet) -> Result<Array<B>> {
    let top = top(&x, axes)?;
    // Shifting by an infinity would turn it into NaN.
    let shift = top.clone().unary(UnaryOp::IsFinite)?.select(top, x.zeros(&[])?)?;
    let total = x.binary(Sub, shift.clone())?.unary(UnaryOp::Exp)?.reduce(ReduceOp::Sum, axes)?;
    total.unary(UnaryOp::Ln)?.binary(Add, shift)
}

/// Scales very large and very small lanes by a power of two, which is exact, so that their squares fit.
fn norm<B: Backend>(x: Array<B>, axes: AxisSet) -> Result<Array<B>> {
    let sizes = x.unary(UnaryOp::Abs)?;
    let (limit, shift) = if sizes.dtype == DType::F32 { (40, 90) } else { (400, 700) };
    let top = top(&sizes, axes)?;
    let power = |exponent| top.scalar(Scalar::Float(2f64.powi(exponent)));
    let if_small = top.clone().compare(Comparison::Less, power(-limit)?)?.select(power(shift)?, power(0)?)?;
    let scale = power(limit)?.compare(Comparison::Less, top.clone())?.select(power(-shift)?, if_small)?;
    let squares = sizes.binary(Mul, scale.clone())?.unary(UnaryOp::Square)?;
    root(squares.reduce(ReduceOp::Sum, axes)?)?.binary(Div, scale)
}
