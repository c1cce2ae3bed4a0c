//! Dividing many unsigned integers by one, with a product and two shifts: Granlund and Montgomery's method.

/// An unsigned integer with a type of twice its width.
pub(crate) trait Unsigned: Copy {
    /// `divisor` is 2 or more.
    fn divisor(divisor: Self) -> Divisor<Self>;
    fn over(self, divisor: Divisor<Self>) -> Self;
}

#[derive(Clone, Copy)]
pub(crate) struct Divisor<U> {
    multiplier: U,
    shift: u32,
}

macro_rules! unsigned {
    ($($type:ty: $wide:ty),+) => {$(
        impl Unsigned for $type {
            fn divisor(divisor: Self) -> Divisor<Self> {
                let (divisor, shift) = (<$wide>::from(divisor), (divisor - 1).ilog2());
                Divisor { multiplier: ((((2 << shift) - divisor) << Self::BITS) / divisor + 1) as Self, shift }
            }

            #[inline(always)]
            fn over(self, Divisor { multiplier, shift }: Divisor<Self>) -> Self {
                let high = ((<$wide>::from(self) * <$wide>::from(multiplier)) >> Self::BITS) as Self;
                (high + ((self - high) >> 1)) >> shift
            }
        }
    )+};
}
unsigned!(u16: u32, u32: u64, u64: u128);
