//! How each dtype lies in memory. Unsafe code relies on these layouts.

use crate::dtype::{DType, Element};

impl DType {
    /// The bytes that one element takes in a buffer.
    #[inline]
    pub(crate) const fn element_size(self) -> usize {
        self.element_layout().size()
    }

    #[inline]
    pub(super) const fn element_layout(self) -> std::alloc::Layout {
        use std::alloc::Layout;
        match self.carrier() {
            Self::Bool | Self::U8 => Layout::new::<u8>(),
            Self::U16 => Layout::new::<u16>(),
            Self::U32 => Layout::new::<u32>(),
            Self::C64 => Layout::new::<num_complex::Complex<f32>>(),
            Self::C128 => Layout::new::<num_complex::Complex<f64>>(),
            Self::String => Layout::new::<String>(),
            _ => Layout::new::<u64>(),
        }
    }

    /// The dtype as which this one is moved: an integer's or a float's is the unsigned integer of its size.
    /// Dtypes with one carrier have one memory layout and the same valid bit patterns.
    #[inline]
    pub(crate) const fn carrier(self) -> Self {
        match self {
            Self::I8 => Self::U8,
            Self::I16 | Self::F16 | Self::BF16 => Self::U16,
            Self::I32 | Self::F32 => Self::U32,
            Self::I64 | Self::F64 => Self::U64,
            other => other,
        }
    }

    /// Panics unless elements of this dtype may be read and written as `T`.
    #[inline(always)]
    pub(super) fn assert_carries<T: Element>(self) {
        const {
            let layout = T::DTYPE.element_layout();
            assert!(layout.size() == size_of::<T>() && layout.align() == align_of::<T>());
        }
        assert!(self.carrier() == T::DTYPE.carrier(), "elements were used as another dtype");
    }
}

/// `with_dtype!` on a dtype's carrier, for code that moves elements without looking at them.
macro_rules! with_carrier {
    ($dtype:expr, $T:ident => $body:expr) => {{
        use $crate::dtype::with_dtype;
        with_dtype!($dtype.carrier(), $T in [Bool U8 U16 U32 U64 C64 C128 String] => $body)
    }};
}
pub(crate) use with_carrier;
