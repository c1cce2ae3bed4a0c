//! What a dtype that is known only at run time can hold, and how it mixes with others.

use half::{bf16, f16};

use super::DType;

/// The range and the precision of a float dtype. [`DType::finfo`] returns it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct FloatInfo {
    /// The real dtype that this describes: for a complex dtype, that of its parts.
    pub dtype: DType,
    /// The width of one number.
    pub bits: u32,
    /// The gap between 1 and the next number.
    pub eps: f64,
    /// The least finite number, which is `-max`.
    pub min: f64,
    /// The greatest finite number.
    pub max: f64,
    /// The least positive number that has full precision.
    pub smallest_normal: f64,
}

/// The range of an integer dtype. [`DType::iinfo`] returns it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct IntegerInfo {
    /// The width of one number.
    pub bits: u32,
    /// The least number, which is 0 if the dtype is unsigned.
    pub min: i128,
    /// The greatest number.
    pub max: i128,
}

impl DType {
    /// Returns whether this is a signed integer dtype, `i8` to `i64`.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert!(DType::I8.is_signed_integer() && !DType::U8.is_signed_integer());
    /// ```
    #[must_use]
    #[doc(alias = "isdtype")]
    pub const fn is_signed_integer(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// Returns the dtype in which tensors of these two meet, as [`Upcast`](super::Upcast) gives it, if there is one.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(DType::U8.result_type(DType::I8), Some(DType::I16));
    /// assert_eq!(DType::U64.result_type(DType::I8), None);
    /// ```
    #[must_use]
    #[doc(alias = "promote_types")]
    pub fn result_type(self, other: Self) -> Option<Self> {
        self.upcast(other)
    }

    /// Returns whether this dtype upcasts to `to`, so that `+=` can add it to a tensor of `to`. Any integer upcasts to
    /// any float, which may round it.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert!(DType::F32.can_cast(DType::F64) && !DType::F64.can_cast(DType::F32));
    /// ```
    #[must_use]
    pub fn can_cast(self, to: Self) -> bool {
        self.upcast(to) == Some(to)
    }

    /// Describes a float dtype, or the parts of a complex one. Any other gives `None`.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(DType::F16.finfo().map(|info| (info.max, info.eps)), Some((65504.0, 1.0 / 1024.0)));
    /// assert_eq!(DType::C64.finfo(), DType::F32.finfo());
    /// ```
    #[must_use]
    pub fn finfo(self) -> Option<FloatInfo> {
        macro_rules! limits {
            ($dtype:ident $type:ty) => {
                (Self::$dtype, [<$type>::EPSILON, <$type>::MAX, <$type>::MIN_POSITIVE].map(f64::from))
            };
        }
        let (dtype, [eps, max, smallest_normal]) = match self {
            Self::F16 => limits!(F16 f16),
            Self::BF16 => limits!(BF16 bf16),
            Self::F32 | Self::C64 => limits!(F32 f32),
            Self::F64 | Self::C128 => limits!(F64 f64),
            _ => return None,
        };
        Some(FloatInfo { dtype, bits: 8 * dtype.element_size() as u32, eps, min: -max, max, smallest_normal })
    }

    /// Describes an integer dtype. Any other gives `None`.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(DType::I8.iinfo().map(|info| (info.min, info.max)), Some((-128, 127)));
    /// assert_eq!(DType::U64.iinfo().map(|info| info.max), Some(u64::MAX.into()));
    /// ```
    #[must_use]
    pub fn iinfo(self) -> Option<IntegerInfo> {
        self.is_integer().then(|| {
            let bits = 8 * self.element_size() as u32;
            let min = if self.is_signed_integer() { -1 << (bits - 1) } else { 0 };
            IntegerInfo { bits, min, max: min + (1 << bits) - 1 }
        })
    }
}
