//! The arguments of the reducing, scanning, sorting and indexing primitives.

use std::ops::Range;

use super::{Array, Primitives};
use crate::dtype::{Arithmetic, BinaryOp, DType};
use crate::error::{Error, Result, error};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ReduceOp {
    /// For floats, pairwise or better along every axis. Zero if there is no element.
    Sum,
    /// One if there is no element. For floats, only the result can overflow or underflow.
    Prod,
    /// NaN wins. There is at least one element.
    Max,
    Min,
    /// Along exactly one axis, which is not empty. The first NaN wins, and then the first of equals.
    ArgMax,
    ArgMin,
    /// Of `bool`.
    Any,
    All,
}

impl ReduceOp {
    /// The result's dtype. A half-precision total stays `f32`, so that a mean is rounded only once.
    pub const fn output(self, input: DType) -> DType {
        match self {
            Self::Sum | Self::Prod => input.accumulator(),
            Self::ArgMax | Self::ArgMin => DType::I64,
            Self::Max | Self::Min | Self::Any | Self::All => input,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScanOp {
    Sum,
    Prod,
}

/// Either order is stable, and takes NaN as the greatest value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SortOrder {
    Ascending,
    Descending,
}

/// A product or a quotient of half precision and a plain number, which is not rounded to half precision first.
#[derive(Clone, Copy, Debug)]
pub struct Scaling {
    pub(crate) op: BinaryOp,
    pub(crate) number: f32,
    pub(crate) number_is_first: bool,
}

impl Scaling {
    /// Describes `op` if it is a product or a quotient, and one of its operands is a number.
    #[inline(always)]
    pub(crate) fn of(op: BinaryOp, [first, second]: [Option<f32>; 2]) -> Option<Self> {
        let number = first.or(second).filter(|_| matches!(op, BinaryOp::Mul | BinaryOp::Div))?;
        Some(Self { op, number, number_is_first: first.is_some() })
    }

    /// The operands of the op, in order.
    #[inline(always)]
    pub(crate) fn operands<X>(self, x: X, number: X) -> [X; 2] {
        if self.number_is_first { [number, x] } else { [x, number] }
    }

    #[inline(always)]
    pub(crate) fn apply(self, x: f32) -> f32 {
        let [a, b] = self.operands(x, self.number);
        f32::binary(self.op, &a, &b)
    }
}

/// The elements of a matrix on one side of a diagonal, and on it. The diagonal starts this many columns to the right.
#[derive(Clone, Copy, Debug)]
pub enum Triangle {
    Lower(isize),
    Upper(isize),
}

impl Triangle {
    /// Its part of one row, of `len` columns.
    #[inline]
    pub(crate) fn columns_of(self, row: usize, len: usize) -> Range<usize> {
        match self {
            Self::Lower(offset) => 0..(row + 1).saturating_add_signed(offset).min(len),
            Self::Upper(offset) => row.saturating_add_signed(offset).min(len)..len,
        }
    }
}

/// Positions along an axis, as `gather` takes them.
#[derive(Clone)]
pub struct Lookup<B: Primitives> {
    pub(crate) axis: usize,
    pub(crate) indices: Array<B>,
}

/// The position that `index`, negative from the end, means along an axis of length `len`.
#[inline]
pub fn resolve_index(index: i64, len: usize) -> Result<usize> {
    #[cold]
    fn out_of_range(index: i64, len: usize) -> Error {
        error!(Index, "index {index} is out of range for an axis of length {len}")
    }
    if (index as u64) < len as u64 {
        return Ok(index as usize);
    }
    let position = if index < 0 { index + len as i64 } else { index };
    if (position as u64) < len as u64 { Ok(position as usize) } else { Err(out_of_range(index, len)) }
}
