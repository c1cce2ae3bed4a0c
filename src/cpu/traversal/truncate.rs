//! Casts from floats to integers. They saturate as `as` does, which the compiler does not vectorise.
#![allow(unsafe_code)]

use crate::dtype::Element;

pub(super) trait Truncate<I>: Element {
    fn truncate(&self) -> I;
}

macro_rules! truncate {
    ($float:ty => $($int:ty)+) => {$(
        impl Truncate<$int> for $float {
            #[inline(always)]
            fn truncate(&self) -> $int {
                const LEAST: $float = <$int>::MIN as $float;
                /// A power of two, and so exact.
                const TOO_LARGE: $float = (<$int>::MAX as u128 + 1) as $float;
                const GREATEST: $float = TOO_LARGE.next_down();
                let x = if *self > LEAST { *self } else { LEAST };
                let x = if x < GREATEST { x } else { GREATEST };
                let x = if LEAST != 0.0 && self.is_nan() { 0.0 } else { x };
                // SAFETY: `x` is not NaN, and its whole part is within the integer's range.
                let whole = unsafe { x.to_int_unchecked() };
                if GREATEST as $int != <$int>::MAX && *self >= TOO_LARGE { <$int>::MAX } else { whole }
            }
        }
    )+};
}
truncate!(f32 => i8 i16 i32 i64 u8 u16 u32 u64);
truncate!(f64 => i8 i16 i32 i64 u8 u16 u32 u64);
