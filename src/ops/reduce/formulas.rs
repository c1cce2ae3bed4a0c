//! What each reduction computes on arrays.

use super::nan_formulas::SkippingNan;
use super::norms::{count_nonzero, vector_norm};
use super::quantiles::{check_fraction, merged};
use crate::backend::{Array, Backend, FusedOp, ReduceOp, Statistic, UnaryOp};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure};
use crate::storage::AxisSet;

#[derive(Clone, Copy)]
pub enum Reduction {
    Primitive(ReduceOp),
    Fused(Statistic),
    Quantile(f64),
    VectorNorm(f64),
    CountNonzero,
    SkipNan(SkippingNan),
}

impl From<Statistic> for Reduction {
    #[inline(always)]
    fn from(statistic: Statistic) -> Self {
        Self::Fused(statistic)
    }
}

impl Reduction {
    /// Refuses to pick an element from none, and an argument that is out of range.
    #[inline]
    pub(super) fn check(self, dims: &[usize], axes: AxisSet) -> Result<()> {
        if let Self::Primitive(op) | Self::SkipNan(SkippingNan::Primitive(op)) = self
            && matches!(op, ReduceOp::Max | ReduceOp::Min | ReduceOp::ArgMax | ReduceOp::ArgMin)
        {
            let empty = axes.iter().find(|&axis| dims[axis] == 0);
            ensure!(empty.is_none(), Shape, "axis {} of shape {dims:?} is empty", empty.unwrap_or(0));
        }
        if let Self::Quantile(q) | Self::SkipNan(SkippingNan::Quantile(q)) = self {
            check_fraction(q)?;
        }
        ensure!(!matches!(self, Self::VectorNorm(ord) if ord.is_nan()), Value, "`ord` is NaN");
        Ok(())
    }

    /// Reduces `axes` to a result of `dtype`, and leaves them at length 1 if `keep`.
    pub fn run<B: Backend>(self, x: Array<B>, axes: AxisSet, keep: bool, dtype: DType) -> Result<Array<B>> {
        self.check(x.dims(), axes)?;
        let kept = match self {
            Self::Primitive(op @ (ReduceOp::ArgMax | ReduceOp::ArgMin)) => position_of(op, x, axes),
            Self::Primitive(op) => x.reduce(op, axes),
            Self::CountNonzero => count_nonzero(x, axes),
            _ if x.len() == 0 => self.of_nothing(&x, axes, dtype),
            Self::VectorNorm(ord) => vector_norm(x, axes, ord),
            Self::SkipNan(of) => of.run(x, axes),
            Self::Fused(of @ Statistic::Norm) if x.dtype.is_complex() => {
                Array::fused(FusedOp::Statistic(of, axes), &[&x.unary(UnaryOp::Abs)?])
            }
            Self::Fused(of) => Array::fused(FusedOp::Statistic(of, axes), &[&x]),
            Self::Quantile(q) => {
                let kept = axes.collapse(x.dims());
                B::quantile(&merged(x, axes)?, q)?.reshape(&kept)
            }
        }?
        .cast(dtype)?;
        Ok(if keep { kept } else { kept.squeeze(axes) })
    }

    /// The statistic of no elements, for each of the results, if there are any.
    fn of_nothing<B: Backend>(self, x: &Array<B>, axes: AxisSet, dtype: DType) -> Result<Array<B>> {
        let value = match self {
            Self::VectorNorm(..0.0) => Scalar::Float(f64::INFINITY),
            Self::Fused(Statistic::Norm) | Self::VectorNorm(_) => Scalar::Float(0.0),
            Self::SkipNan(SkippingNan::Primitive(op)) => Scalar::Signed((op == ReduceOp::Prod).into()),
            Self::Fused(Statistic::LogSumExp) => Scalar::Float(f64::NEG_INFINITY),
            _ => Scalar::Complex(f64::NAN, f64::NAN),
        };
        x.constant(Array::from_scalar(value, dtype))?.broadcast(&axes.collapse(x.dims()))?.contiguous()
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
