//! Fourier transforms.

use super::{Array, Cpu};
use crate::dtype::{DType, Element};
use crate::error::Result;
use crate::storage::Dims;

/// `[x]` gives `scale` times the plain sums of a transform of each lane along `axis`.
///
/// The operand has any strides, and may be empty along other axes. It is `f32`, `f64` or complex, and is converted to
/// complex where the transform needs that. The result is contiguous.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FourierOp {
    pub(crate) transform: Transform,
    pub(crate) axis: usize,
    /// The length of the signal, which is not zero.
    pub(crate) len: usize,
    pub(crate) scale: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Transform {
    /// Its exponents are negative.
    Forward,
    /// Its exponents are positive.
    Backward,
    /// The first `len / 2 + 1` bins of `Forward`, of a real signal.
    FromReal,
    /// `Backward` of those bins and their mirror images. A bin that is its own image counts as real.
    ToReal,
}

impl Transform {
    /// The lengths of a lane of the operand and of the result.
    pub(crate) fn lengths(self, len: usize) -> [usize; 2] {
        match self {
            Self::Forward | Self::Backward => [len, len],
            Self::FromReal => [len, len / 2 + 1],
            Self::ToReal => [len / 2 + 1, len],
        }
    }

    /// The dtypes of the operand and of the result, in the precision of `dtype`.
    pub(crate) fn dtypes(self, dtype: DType) -> [DType; 2] {
        let [real, complex] = real_and_complex(dtype);
        match self {
            Self::Forward | Self::Backward => [complex, complex],
            Self::FromReal => [real, complex],
            Self::ToReal => [complex, real],
        }
    }
}

/// The dtypes in which a signal of `dtype` and its spectrum are computed.
pub fn real_and_complex(dtype: DType) -> [DType; 2] {
    match dtype {
        DType::F64 | DType::C128 => [DType::F64, DType::C128],
        _ => [DType::F32, DType::C64],
    }
}

/// One value for each position along an axis of `dims`, shaped to broadcast over the other axes.
pub fn table_along<T: Element>(
    axis: usize,
    dims: &[usize],
    values: impl Iterator<Item = T>,
) -> Result<Array<Cpu>> {
    let mut table = Dims::from_elem(1, dims.len() - axis);
    table[0] = dims[axis];
    Array::from_iter(&table, values)
}
