//! The operations that kernel bodies are written in.

use std::ops::{Add, BitAnd, Div, Mul, Neg, Not, Sub};

use fearless_simd::SimdFloatElement;

use super::isa::{Isa, Register};
use crate::dtype::Element;

/// `f32` or `f64`, as the element of a [`Vector`].
pub(crate) trait Lane: SimdFloatElement + Element {
    /// One register of this type.
    type Register<I: Isa>: Register<Lane = Self, Isa = I>;

    /// Whether this is `f64`.
    const DOUBLE: bool;
    /// The number of stored significand bits.
    const FRACTION_BITS: u32;
    /// The bias of the stored exponent.
    const BIAS: f64;
    /// The number of each lane of the widest register.
    const POSITIONS: &[Self];

    /// Rounds `value` to this type.
    fn narrow(value: f64) -> Self;
    /// Converts exactly to `f64`.
    fn widen(self) -> f64;
    /// Reinterprets the low bits of `bits`.
    fn with_bits(bits: u64) -> Self;
    /// Returns the representation, zero-extended.
    fn bits(self) -> u64;
}

macro_rules! lane {
    ($float:ty, $bits:ty, $Register:ident) => {
        #[allow(clippy::unnecessary_cast)]
        impl Lane for $float {
            type Register<I: Isa> = I::$Register;

            const DOUBLE: bool = size_of::<Self>() == 8;
            const FRACTION_BITS: u32 = Self::MANTISSA_DIGITS - 1;
            const BIAS: f64 = (Self::MAX_EXP - 1) as f64;
            const POSITIONS: &[Self] =
                &[0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.];

            inline! {
                fn narrow(value: f64) -> Self { value as Self }
                fn widen(self) -> f64 { self as f64 }
                fn with_bits(bits: u64) -> Self { Self::from_bits(bits as $bits) }
                fn bits(self) -> u64 { self.to_bits() as u64 }
            }
        }
    };
}
lane!(f32, u32, F32);
lane!(f64, u64, F64);

/// Coefficients for each lane type, lowest power first.
pub(crate) struct Polynomial {
    pub(crate) single: &'static [f64],
    pub(super) double: &'static [f64],
}

/// The result of comparing two [`Vector`]s.
pub(crate) trait Mask: Copy + BitAnd<Output = Self> + Not<Output = Self> {
    /// Whether the comparison held in every lane.
    fn all(self) -> bool;
}

/// Some `f32` or `f64` lanes. An `f64` operand is a constant, rounded to the lane type.
///
/// Every operation gives the same bits on every instruction set, unless its description says otherwise.
pub(crate) trait Vector:
    Copy
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
    + Mul<f64, Output = Self>
{
    type Lane: Lane;
    type Mask: Mask;
    /// The proof that the CPU has the instructions.
    type Isa: Copy;
    const LEN: usize;
    /// Whether polynomials take the fewest instructions, and not the shortest dependency chains.
    const HORNER: bool = false;

    /// Whether [`Self::mul_add`] is sure to round only once. Folds to a constant.
    fn fused() -> bool;
    fn isa(self) -> Self::Isa;
    /// Reads a slice of exactly [`Self::LEN`] elements.
    fn load(isa: Self::Isa, lanes: &[Self::Lane]) -> Self;
    /// Writes a slice of exactly [`Self::LEN`] elements.
    fn store(self, lanes: &mut [Self::Lane]);
    /// Returns a vector like this one with `value` in every lane.
    fn splat(self, value: Self::Lane) -> Self;

    /// `self * factor + term`, rounded once or twice.
    fn mul_add(self, factor: Self, term: Self) -> Self;
    /// The smaller of the two. With a NaN, or zeros of both signs, which one depends on the CPU.
    fn quick_min(self, other: Self) -> Self;
    fn sqrt(self) -> Self;
    fn floor(self) -> Self;
    fn ceil(self) -> Self;
    fn trunc(self) -> Self;
    fn round_ties_even(self) -> Self;

    fn lt(self, other: Self) -> Self::Mask;
    fn le(self, other: Self) -> Self::Mask;
    /// Takes `self` where `mask` holds, and `other` elsewhere.
    fn when(self, mask: Self::Mask, other: Self) -> Self;

    // These treat each lane as an unsigned integer.
    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    fn add_bits(self, other: Self) -> Self;
    fn shift_left(self, count: u32) -> Self;
    fn shift_right(self, count: u32) -> Self;

    inline! {
        /// A power, to within one unit in the last place, if this instruction set has a shorter way to it. It holds in the
        /// lanes where `self` is normal and positive, and the exponent is less than 64 in size.
        fn quick_power(self, _exponent: Self) -> Option<Self> {
            None
        }

        fn constant(self, value: f64) -> Self {
            self.splat(Self::Lane::narrow(value))
        }

        /// A constant that differs between `f32` and `f64`.
        fn either(self, single: f64, double: f64) -> Self {
            self.constant(if Self::Lane::DOUBLE { double } else { single })
        }

        fn bit_pattern(self, bits: u64) -> Self {
            self.splat(Self::Lane::with_bits(bits))
        }

        /// Holds where `self < limit`, so never for NaN.
        fn below(self, limit: f64) -> Self::Mask {
            self.lt(self.constant(limit))
        }

        /// Holds where `self > limit`, so never for NaN.
        fn above(self, limit: f64) -> Self::Mask {
            self.constant(limit).lt(self)
        }

        /// Limits `self` from above, keeping NaN. The hardware's own `min` differs in that between CPUs.
        fn at_most(self, limit: Self) -> Self {
            limit.when(limit.lt(self), self)
        }

        /// Limits `self` from below, keeping NaN.
        fn at_least(self, limit: Self) -> Self {
            limit.when(self.lt(limit), self)
        }

        /// Takes `self` where `mask` holds, and zero elsewhere.
        fn only(self, mask: Self::Mask) -> Self {
            self.when(mask, self.constant(0.0))
        }

        fn abs(self) -> Self {
            self.and(self.bit_pattern(!Self::Lane::narrow(-0.0).bits()))
        }

        /// Zero, with the sign of `self`.
        fn sign_bit(self) -> Self {
            self.and(self.constant(-0.0))
        }

        /// Negates the lanes in which `other` has its sign bit set.
        fn times_sign(self, other: Self) -> Self {
            self.xor(other.sign_bit())
        }

        /// `self * factor - product` without rounding, where `product` is close to `self * factor`.
        fn product_error(self, factor: Self, product: Self) -> Self {
            if Self::fused() {
                return self.mul_add(factor, -product);
            }
            // Dekker's product: halves of the significands multiply exactly.
            let upper = self.bit_pattern(u64::MAX << (Self::Lane::FRACTION_BITS / 2 + 1));
            let (a, b) = (self.and(upper), factor.and(upper));
            let (a_low, b_low) = (self - a, factor - b);
            (a * b - product) + a * b_low + a_low * b + a_low * b_low
        }

        /// Evaluates by Horner's scheme, or by Estrin's, whose short dependency chains the CPU overlaps. The
        /// constant term is added last, so that it is rounded into only once.
        fn polynomial(self, table: &Polynomial) -> Self {
            // The loops run over a constant slice, and the optimiser unrolls them whole.
            let terms = if Self::Lane::DOUBLE { table.double } else { table.single };
            if Self::HORNER {
                let mut next = terms.len() - 1;
                let mut sum = self.constant(terms[next]);
                while next > 0 {
                    next -= 1;
                    sum = sum.mul_add(self, self.constant(terms[next]));
                }
                return sum;
            }
            let square = self * self;
            let mut sum = self;
            let mut group = (terms.len() - 1).div_ceil(4);
            while group > 0 {
                group -= 1;
                let (four, top) = (&terms[1 + 4 * group..], terms.len() <= 5 + 4 * group);
                let mut part = self.linear(four);
                if four.len() > 2 {
                    part = self.linear(four.split_at(2).1).mul_add(square, part);
                }
                sum = if top { part } else { sum.mul_add(square * square, part) };
            }
            sum.mul_add(self, self.constant(terms[0]))
        }

        /// The polynomial of the first one or two of `terms`.
        fn linear(self, terms: &[f64]) -> Self {
            let first = self.constant(terms[0]);
            if terms.len() > 1 { self.mul_add(self.constant(terms[1]), first) } else { first }
        }

        /// `table`'s function less its first term, for a table of the form `x + x^3 P(x^2)`.
        fn odd_tail(self, table: &Polynomial) -> Self {
            let square = self * self;
            self * square * square.polynomial(table)
        }
    }
}
