//! Weights that are stored in blocks, as in GGUF files.

use super::{Array, Cpu};

/// How the elements of a quantised weight are stored. The names and the bytes are GGUF's.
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

/// A matrix in one of the formats whose names start with `Q`. Each row is a whole number of blocks.
#[derive(Clone)]
pub struct Blocks {
    pub format: BlockFormat,
    pub rows: usize,
    pub columns: usize,
    /// Contiguous, of `u8`, and with no alignment.
    pub bytes: Array<Cpu>,
}
