//! Vector norms of any order, on arrays and on the lanes of fixed tensors.

use num_complex::Complex;

use crate::backend::{Array, Backend, Cpu, FusedOp, ReduceOp, Statistic, Term, UnaryOp};
use crate::cpu::reduce::count;
use crate::dtype::{Arithmetic, BinaryOp, DType, Element, convert};
use crate::error::Result;
use crate::storage::AxisSet;
use crate::tensor::lane::Lane;
use crate::tensor::statistics;

/// How many elements of each lane are not zero.
pub(super) fn count_nonzero<B: Backend>(x: Array<B>, axes: AxisSet) -> Result<Array<B>> {
    if let Some(counts) = x.clone().downcast::<Cpu>().and_then(|host| count::nonzero(&host, axes)) {
        return x.constant(counts?);
    }
    x.cast(DType::Bool)?.reduce(ReduceOp::Sum, axes)
}

pub(super) fn count_in_lane<T: Element>(lane: &Lane<'_, T>, (): ()) -> i64 {
    lane.iter().map(|x| i64::from(convert::<T, bool>(x))).sum()
}

/// Leaves the axes at length 1. `x` is not empty.
pub(super) fn vector_norm<B: Backend>(x: Array<B>, axes: AxisSet, ord: f64) -> Result<Array<B>> {
    if ord == 0.0 {
        return count_nonzero(x, axes);
    }
    if ord == 2.0 && !x.dtype.is_complex() {
        return Array::fused(FusedOp::Statistic(Statistic::Norm, axes), &[&x]);
    }
    let (dtype, extreme) = (x.dtype.widened(), if ord > 0.0 { ReduceOp::Max } else { ReduceOp::Min });
    let sizes = x.cast(dtype)?.unary(UnaryOp::Abs)?;
    match ord {
        1.0 => sizes.reduce(ReduceOp::Sum, axes),
        2.0 => vector_norm(sizes, axes, ord),
        _ if ord.is_infinite() => sizes.reduce(extreme, axes),
        _ => {
            // In units of the term that counts most, no power overflows, and those that underflow do not count.
            let unit = B::detach(sizes.clone()).reduce(extreme, axes)?;
            let is_ordinary =
                Term::of(&unit).unary(UnaryOp::IsFinite) & Term::of(&unit).unary(UnaryOp::Neg).less(0.0);
            let unit = Term::new(unit).if_else(is_ordinary, 1.0).0?;
            let powers = (Term::new(sizes) / Term::of(&unit)).binary(BinaryOp::Pow, ord);
            (powers.sum(axes).binary(BinaryOp::Pow, ord.recip()) * Term::new(unit)).0
        }
    }
}

pub(super) fn norm_of_lane<T: Element, U: Element>(lane: &Lane<'_, T>, (ord,): (f64,)) -> U {
    let size = |x: &T| {
        if T::DTYPE.is_complex() { convert::<T, Complex<f64>>(x).norm() } else { convert::<T, f64>(x).abs() }
    };
    let sizes = || lane.iter().map(size);
    let (op, identity) =
        if ord > 0.0 { (BinaryOp::Maximum, 0.0) } else { (BinaryOp::Minimum, f64::INFINITY) };
    let unit = || sizes().fold(identity, |unit, size| f64::binary(op, &unit, &size));
    convert(&match ord {
        0.0 => count_in_lane(lane, ()) as f64,
        1.0 => sizes().fold(0.0, |total, size| total + size),
        2.0 => statistics::norm(lane, ()),
        _ => match unit() {
            unit if ord.is_infinite() || unit == 0.0 || !unit.is_finite() => unit,
            unit => sizes().map(|size| (size / unit).powf(ord)).sum::<f64>().powf(ord.recip()) * unit,
        },
    })
}
