//! Numbers as unsigned integers that sort as they do, so that one kernel serves every dtype of a width.

use half::{bf16, f16};
use num_traits::PrimInt;

use crate::backend::SortOrder;
use crate::cpu::machine::isa::vectorized;
use crate::dtype::{DType, Element, convert};

/// The carrier of a number.
pub(super) trait Bits: Element + PrimInt {}

impl<K: Element + PrimInt> Bits for K {}

/// Maps the bits of one dtype to keys and back. Equal numbers have one key, and so have all NaNs.
#[derive(Clone, Copy)]
pub(super) struct Keys<K> {
    /// The sign bit, if the dtype has one.
    sign: K,
    /// A float's bits but for the sign, which count backward if it is negative. An integer has none.
    float_size: K,
    /// The size above which a float is NaN.
    infinity: K,
    /// All ones if the order is descending.
    reversal: K,
}

impl<K: Bits> Keys<K> {
    pub(super) fn new(dtype: DType, order: SortOrder) -> Self {
        let (none, all) = (K::zero(), K::max_value());
        let infinity: u64 = match dtype {
            DType::F16 => f16::INFINITY.to_bits().into(),
            DType::BF16 => bf16::INFINITY.to_bits().into(),
            DType::F32 => f32::INFINITY.to_bits().into(),
            DType::F64 => f64::INFINITY.to_bits(),
            _ => 0,
        };
        Self {
            sign: if dtype == dtype.carrier() { none } else { !(all >> 1) },
            float_size: if dtype.is_float() { all >> 1 } else { none },
            infinity: convert(&infinity),
            reversal: if order == SortOrder::Descending { all } else { none },
        }
    }

    /// All ones if the top bit is set.
    #[inline(always)]
    fn spread_sign(bits: K) -> K {
        bits.signed_shr(8 * size_of::<K>() as u32 - 1)
    }

    #[inline(always)]
    pub(super) fn is_nan(self, bits: K) -> bool {
        bits & self.float_size > self.infinity
    }

    #[inline(always)]
    fn is_negative_zero(self, bits: K) -> bool {
        (bits == self.sign) & (self.float_size != K::zero())
    }

    /// Whether a number has bits that its key lacks.
    #[inline(always)]
    pub(super) fn is_lossy(self, bits: K) -> bool {
        self.is_nan(bits) | self.is_negative_zero(bits)
    }

    #[inline(always)]
    pub(super) fn key(self, bits: K) -> K {
        let bits = if self.is_negative_zero(bits) { K::zero() } else { bits };
        let bits = if self.is_nan(bits) { self.float_size } else { bits };
        bits ^ (Self::spread_sign(bits) & self.float_size) ^ self.sign ^ self.reversal
    }

    /// The number that has this key. A zero is positive, and a NaN has no particular bits.
    #[inline(always)]
    pub(super) fn bits(self, key: K) -> K {
        let bits = key ^ self.sign ^ self.reversal;
        bits ^ (Self::spread_sign(bits) & self.float_size)
    }
}

/// The least and the greatest of some keys.
pub(super) fn range_of<K: Bits>(keys: &[K]) -> (K, K) {
    vectorized::<256, _>(
        #[inline(always)]
        || {
            keys.iter().fold((K::max_value(), K::zero()), |(least, greatest), &key| {
                (least.min(key), greatest.max(key))
            })
        },
    )
}
