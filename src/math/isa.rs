//! An instruction set as a type, and its registers of floats.

use std::mem::MaybeUninit;

use super::vector::{Lane, Vector};

/// A proof that the processor has an instruction set.
pub(crate) trait Isa: Copy + Send + Sync {
    type F32: Register<Lane = f32, Isa = Self>;
    type F64: Register<Lane = f64, Isa = Self>;
    /// How many vector registers there are.
    const REGISTERS: usize;

    /// Widens a register's worth of the bits of `bf16`, or of `f16`.
    fn load_halves<const IS_BF16: bool>(self, bits: &[u16]) -> Self::F32;

    /// Runs `body`, which is marked `#[inline(always)]`, compiled for these instructions.
    fn enable<R>(self, body: impl FnOnce() -> R) -> R;
}

/// One register of `T` in the instruction set `I`.
pub(crate) type Native<T, I> = <T as Lane>::Register<I>;

/// A [`Vector`] that is one register, with the operations that cross its lanes.
pub(crate) trait Register: Vector {
    /// Whether reading or writing the first few lanes is one instruction.
    const HAS_MASKS: bool = false;

    fn filled(isa: Self::Isa, value: Self::Lane) -> Self;
    /// As [`Vector::quick_min`].
    fn quick_max(self, other: Self) -> Self;
    /// Holds where neither is NaN.
    fn ordered(self, other: Self) -> Self::Mask;
    /// The lanes of the two in turn, which fill two registers.
    fn interleave(self, other: Self) -> (Self, Self);
    /// The even lanes of `self`, and then those of `other`.
    fn evens(self, other: Self) -> Self;
    /// Exchanges each two lanes whose numbers differ in the bits of `bits`, which is a constant.
    fn exchange(self, bits: usize) -> Self;
    /// A register that starts with the lanes where `mask` holds, and one that ends with the others, both in any
    /// order; and how many the first are.
    fn split(self, mask: Self::Mask) -> ([Self; 2], usize);
    /// The sum of the lanes, added pairwise.
    fn total(self) -> Self::Lane;
    /// The greatest lane, if none is NaN.
    fn greatest(self) -> Self::Lane;
    /// The least lane, if none is NaN.
    fn least(self) -> Self::Lane;
    /// Reads up to [`Vector::LEN`] elements, and makes the other lanes zero.
    fn load_first(isa: Self::Isa, lanes: &[Self::Lane]) -> Self;
    /// Writes the first lanes to a slice of up to [`Vector::LEN`] elements.
    fn store_first(self, lanes: &mut [MaybeUninit<Self::Lane>]);

    inline! {
        /// Writes as many lanes as fit.
        fn overwrite_first(self, lanes: &mut [Self::Lane]) {
            let mut all = [Self::Lane::default(); 16];
            self.store(&mut all[..Self::LEN]);
            lanes.iter_mut().zip(&all[..Self::LEN]).for_each(|(slot, &lane)| *slot = lane);
        }

        /// Each lane's own number.
        fn positions(self) -> Self {
            Self::load(self.isa(), &Self::Lane::POSITIONS[..Self::LEN])
        }

        /// Takes `self` in the lanes whose numbers have `bit`, which is a constant, and `other` elsewhere.
        fn where_bit(self, bit: usize, other: Self) -> Self {
            self.when(self.positions().exchange(bit).lt(self.positions()), other)
        }
    }
}
