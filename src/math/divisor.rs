//! Dividing many unsigned integers by one, with a product and two shifts: Granlund and Montgomery's method.

use std::convert::identity;
use std::hint::black_box;

/// An unsigned integer with a type of twice its width.
pub(crate) trait Unsigned: Copy {
    type Divisor: Copy;

    /// `divisor` is 2 or more.
    fn divisor(divisor: Self) -> Self::Divisor;
    fn over(self, divisor: Self::Divisor) -> Self;
}

/// For a byte, a reciprocal of 16 bits is enough.
impl Unsigned for u8 {
    type Divisor = u16;

    fn divisor(divisor: Self) -> u16 {
        u16::MAX / u16::from(divisor) + 1
    }

    #[inline(always)]
    fn over(self, reciprocal: u16) -> Self {
        // Two products of 16 bits fill a register better than one of 32.
        let [low, high] = [reciprocal & 255, reciprocal >> 8];
        ((u16::from(self) * high + ((u16::from(self) * low) >> 8)) >> 8) as Self
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Divisor<M> {
    multiplier: M,
    shift: u32,
}

macro_rules! unsigned {
    ($($type:ty: $wide:ty, $Multiplier:ty, $prepare:expr, $high:expr);+) => {$(
        impl Unsigned for $type {
            type Divisor = Divisor<$Multiplier>;

            fn divisor(divisor: Self) -> Self::Divisor {
                let (divisor, shift) = (<$wide>::from(divisor), (divisor - 1).ilog2());
                Divisor { multiplier: $prepare(((((2 << shift) - divisor) << Self::BITS) / divisor + 1) as Self), shift }
            }

            #[inline(always)]
            fn over(self, Divisor { multiplier, shift }: Self::Divisor) -> Self {
                let high = $high(self, multiplier);
                (high + ((self - high) >> 1)) >> shift
            }
        }
    )+};
}
unsigned! {
    u16: u32, u16, identity, |a, b| ((u32::from(a) * u32::from(b)) >> 16) as u16;
    u32: u64, u32, identity, |a, b| ((u64::from(a) * u64::from(b)) >> 32) as u32;
    u64: u128, [u64; 2], halves, high_product
}

/// If the compiler saw where these come from, it would turn [`high_product`] into one that registers lack.
fn halves(x: u64) -> [u64; 2] {
    black_box([x, x >> 32])
}

/// The upper half of a product, from products of 32 bits.
#[inline(always)]
fn high_product(a: u64, [low, high]: [u64; 2]) -> u64 {
    const LOW: u64 = u32::MAX as u64;
    let (low, high) = (low & LOW, high & LOW);
    let first = (a >> 32) * low + (((a & LOW) * low) >> 32);
    let second = (a & LOW) * high + (first & LOW);
    (a >> 32) * high + (first >> 32) + (second >> 32)
}
