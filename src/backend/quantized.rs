//! Weights that are stored in blocks, as in GGUF files.

use std::fmt;

use super::{Array, Cpu};
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::storage::{Dims, count};

/// How the elements of a [`Quantized`](crate::Quantized) weight are stored. The names and the bytes are GGUF's.
///
/// # Examples
///
/// ```
/// use tenshape::BlockFormat;
///
/// let format = BlockFormat::Q4_0;
/// assert_eq!((format.to_string(), format.block_len(), format.block_bytes()), ("Q4_0".into(), 32, 18));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(non_camel_case_types, reason = "these are the formats' usual names")]
#[non_exhaustive]
pub enum BlockFormat {
    /// Plain `f32`.
    F32,
    /// Plain `f16`.
    F16,
    /// Plain `bf16`.
    BF16,
    /// 32 numbers of 8 bits, and a scale.
    Q8_0,
    /// 32 numbers of 4 bits, and a scale.
    Q4_0,
    /// 32 numbers of 4 bits, a scale and a minimum.
    Q4_1,
    /// 32 numbers of 5 bits, and a scale.
    Q5_0,
    /// 32 numbers of 5 bits, a scale and a minimum.
    Q5_1,
    /// 256 numbers of 4 bits, with a scale and a minimum for each 32.
    Q4_K,
    /// 256 numbers of 5 bits, with a scale and a minimum for each 32.
    Q5_K,
    /// 256 numbers of 6 bits, with a scale for each 16.
    Q6_K,
}

impl BlockFormat {
    /// The formats that are not plain floats.
    pub(crate) const QUANTIZED: [Self; 8] =
        [Self::Q8_0, Self::Q4_0, Self::Q4_1, Self::Q5_0, Self::Q5_1, Self::Q4_K, Self::Q5_K, Self::Q6_K];

    /// Returns the number of elements in a block, which is 1 for plain floats. A row holds whole blocks.
    #[must_use]
    pub const fn block_len(self) -> usize {
        self.block()[0]
    }

    /// Returns the number of bytes in a block.
    #[must_use]
    pub const fn block_bytes(self) -> usize {
        self.block()[1]
    }

    /// The format of plain floats of this dtype.
    pub(crate) fn of_dtype(dtype: DType) -> Option<Self> {
        [Self::F32, Self::F16, Self::BF16].into_iter().find(|format| format.dtype() == dtype)
    }

    pub(crate) const fn is_plain(self) -> bool {
        self.block_len() == 1
    }

    /// The dtype of [`Packed::data`].
    pub(crate) const fn dtype(self) -> DType {
        match self {
            Self::F32 => DType::F32,
            Self::F16 => DType::F16,
            Self::BF16 => DType::BF16,
            _ => DType::U8,
        }
    }

    /// The lengths of [`Packed::data`] for a weight of `dims`, whose count does not overflow.
    pub(crate) fn stored_dims(self, dims: &[usize]) -> Result<Dims> {
        let (mut stored, [len, size]) = (Dims::from_slice(dims), self.block());
        if !self.is_plain() {
            let Some(last) = stored.last_mut().filter(|last| last.is_multiple_of(len)) else {
                return Err(error!(
                    Shape,
                    "{self} needs a last axis that is a multiple of {len}, but the shape is {dims:?}"
                ));
            };
            *last = *last / len * size;
        }
        count(&stored).map(|_| stored)
    }

    /// The elements in a block, and its bytes.
    pub(crate) const fn block(self) -> [usize; 2] {
        match self {
            Self::F32 => [1, 4],
            Self::F16 | Self::BF16 => [1, 2],
            Self::Q8_0 => [32, 34],
            Self::Q4_0 => [32, 18],
            Self::Q4_1 => [32, 20],
            Self::Q5_0 => [32, 22],
            Self::Q5_1 => [32, 24],
            Self::Q4_K => [256, 144],
            Self::Q5_K => [256, 176],
            Self::Q6_K => [256, 210],
        }
    }
}

/// Shows the usual name, such as `Q4_K`.
impl fmt::Display for BlockFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}"))
    }
}

/// A matrix in one of the formats whose names start with `Q`. Each row is a whole number of blocks.
#[derive(Clone)]
pub struct Blocks {
    pub format: BlockFormat,
    pub rows: usize,
    pub columns: usize,
    /// Contiguous, of `u8`, and with no alignment.
    pub bytes: Array<Cpu>,
}

/// A weight of any rank and format, on the host: a `Quantized` without its shape's type.
#[derive(Clone)]
pub struct Packed {
    pub(crate) format: BlockFormat,
    pub(crate) dims: Dims,
    /// The elements of a plain format. Of another, `u8`, with the bytes of each row along the last axis.
    pub(crate) data: Array<Cpu>,
}

impl Packed {
    /// Takes `data` of the format's dtype, and checks that its rows are whole blocks.
    pub(crate) fn new(format: BlockFormat, data: Array<Cpu>) -> Result<Self> {
        let (mut dims, wanted) = (Dims::from_slice(data.dims()), format.dtype());
        ensure!(data.dtype == wanted, DType, "{format} is stored as {wanted}, but found {}", data.dtype);
        if !format.is_plain() {
            let [len, size] = format.block();
            let Some(last) = dims.last_mut().filter(|bytes| bytes.is_multiple_of(size)) else {
                return Err(error!(
                    Shape,
                    "a {format} block has {size} bytes, but the rows of shape {:?} are not whole blocks",
                    data.dims()
                ));
            };
            *last = (*last / size).saturating_mul(len);
            count(&dims)?;
        }
        Ok(Self { format, dims, data })
    }

    /// Some rows of a matrix.
    pub(crate) fn rows(&self, first: usize, count: usize) -> Self {
        let dims = Dims::from_slice(&[count, self.dims[1]]);
        Self { format: self.format, dims, data: self.data.clone().narrow(0, first, count) }
    }
}

/// A product of a matrix `x` with a [`Packed`] matrix `w`.
#[derive(Clone, Copy, PartialEq)]
pub enum PackedProduct {
    /// `x` times the transpose of `w`. An `x` of less than double precision may be rounded to 8 bits.
    Quick,
    /// The same, with `x` as it is.
    Exact,
    /// `x` times `w`, with `x` as it is.
    Adjoint,
}
