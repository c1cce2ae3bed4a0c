//! What the binary ops mean on one pair of elements. Inline tensors and the CPU's loops both call this,
//! except for the floats' `pow`, `atan2`, `hypot` and `logaddexp`, which have vector bodies in `math`.

use std::hint::select_unpredictable;

use half::{bf16, f16};
use num_complex::Complex;
use num_traits::Float;

use super::complex;
use crate::error::{Result, ensure};

/// An elementwise op whose result has its operands' dtype.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    RemEuclid,
    /// The quotient rounded down, and the remainder that goes with it, which has the divisor's sign.
    FloorDiv,
    FloorRem,
    Pow,
    Maximum,
    Minimum,
    Atan2,
    Hypot,
    LogAddExp,
    CopySign,
    NextAfter,
    /// For gradients: a product of floats that is zero if either is, even beside an infinity or NaN.
    MulOrZero,
    /// For gradients: a quotient of floats that is zero if the dividend is zero or the divisor is infinite.
    DivOrZero,
    And,
    Or,
    Xor,
    /// A count that is negative, or is the width or more, shifts every bit out.
    Shl,
    Shr,
}

impl BinaryOp {
    /// Whether the right operand is a divisor.
    #[inline(always)]
    pub(crate) const fn divides(self) -> bool {
        matches!(self, Self::Div | Self::Rem | Self::RemEuclid | Self::FloorDiv | Self::FloorRem)
    }
}

/// An elementwise op whose result is `bool`. "Greater" is "less" with the operands swapped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessEqual,
}

/// With a constant `op`, each method inlines to that op alone. The typed front end sends no dtype an op
/// that it lacks.
pub trait Arithmetic: Sized {
    /// Never panics on a value: a right operand that `check_right` refuses gives an arbitrary result.
    #[doc(hidden)]
    fn binary(op: BinaryOp, a: &Self, b: &Self) -> Self;

    #[doc(hidden)]
    fn compare(op: Comparison, a: &Self, b: &Self) -> bool;

    /// Refuses an integer divisor of zero and a negative integer exponent.
    #[doc(hidden)]
    #[inline(always)]
    fn check_right(_op: BinaryOp, _b: &Self) -> Result<()> {
        Ok(())
    }
}

#[cold]
fn undefined(op: impl std::fmt::Debug) -> ! {
    unreachable!("the typed front end admits no {op:?} on this dtype")
}

macro_rules! compare_in_order {
    () => {
        #[inline(always)]
        fn compare(op: Comparison, a: &Self, b: &Self) -> bool {
            match op {
                Comparison::Equal => a == b,
                Comparison::NotEqual => a != b,
                Comparison::Less => a < b,
                Comparison::LessEqual => a <= b,
            }
        }
    };
}

macro_rules! integers {
    ($($type:ty),+) => {$(
        impl Arithmetic for $type {
            #[inline(always)]
            fn binary(op: BinaryOp, &a: &Self, &b: &Self) -> Self {
                match op {
                    BinaryOp::Add => a.wrapping_add(b),
                    BinaryOp::Sub => a.wrapping_sub(b),
                    BinaryOp::Mul => a.wrapping_mul(b),
                    _ if op.divides() && b == 0 => 0,
                    BinaryOp::Div => a.wrapping_div(b),
                    BinaryOp::Rem => a.wrapping_rem(b),
                    BinaryOp::RemEuclid => a.wrapping_rem_euclid(b),
                    BinaryOp::FloorDiv | BinaryOp::FloorRem => {
                        let (quotient, remainder) = (a.wrapping_div(b), a.wrapping_rem(b));
                        let steps = Self::from((remainder != 0) & (i128::from(remainder ^ b) < 0));
                        if op == BinaryOp::FloorDiv { quotient - steps } else { remainder + steps * b }
                    }
                    BinaryOp::Shl => if (b as u64) < u64::from(Self::BITS) { a << b } else { 0 },
                    BinaryOp::Shr => if (b as u64) < u64::from(Self::BITS) { a >> b } else { a >> (Self::BITS - 1) >> 1 },
                    BinaryOp::Pow => power_by_squaring(a, b as u64, 1, Self::wrapping_mul),
                    BinaryOp::Maximum => a.max(b),
                    BinaryOp::Minimum => a.min(b),
                    BinaryOp::And => a & b,
                    BinaryOp::Or => a | b,
                    BinaryOp::Xor => a ^ b,
                    _ => undefined(op),
                }
            }

            compare_in_order!();

            #[inline(always)]
            fn check_right(op: BinaryOp, &b: &Self) -> Result<()> {
                ensure!(!op.divides() || b != 0, Value, "integer division by zero");
                ensure!(
                    op != BinaryOp::Pow || i128::from(b) >= 0,
                    Value,
                    "an integer cannot be raised to the negative power {b}; cast it to a float first"
                );
                Ok(())
            }
        }
    )+};
}

integers!(i8, i16, i32, i64, u8, u16, u32, u64);

#[inline]
pub(super) fn power_by_squaring<T: Copy>(
    mut base: T,
    mut exponent: u64,
    one: T,
    times: impl Fn(T, T) -> T,
) -> T {
    let mut power = None;
    while exponent != 0 {
        if exponent & 1 == 1 {
            power = Some(power.map_or(base, |power| times(power, base)));
        }
        base = times(base, base);
        exponent >>= 1;
    }
    power.unwrap_or(one)
}

/// The exponents that [`simple_power`] takes.
pub(crate) const SIMPLE_EXPONENTS: [f64; 8] = [2.0, 3.0, 4.0, 1.0, -1.0, -2.0, 0.5, -0.5];

/// A power that takes only two or three ops, if the exponent is one of those.
#[inline(always)]
pub(crate) fn simple_power<T: Float>(x: T, exponent: T) -> Option<T> {
    // Unlike `sqrt`, the power takes `-0.0` to `0.0` and `-inf` to `inf`.
    let root = || select_unpredictable(x == T::neg_infinity(), T::infinity(), (x + T::zero()).sqrt());
    Some(match exponent.to_f64()? {
        2.0 => x * x,
        3.0 => x * x * x,
        4.0 => (x * x) * (x * x),
        1.0 => x,
        -1.0 => x.recip(),
        -2.0 => x.recip() / x,
        0.5 => root(),
        -0.5 => root().recip(),
        _ => return None,
    })
}

/// Python's `divmod`. The quotient is taken from the exact remainder, so that the two fit together.
#[inline(always)]
fn floor_div_rem<T: Float>(a: T, b: T) -> (T, T) {
    let (rest, zero) = (a % b, T::zero());
    let quotient = (a - rest) / b;
    let is_over = rest != zero && (rest < zero) != (b < zero);
    let (quotient, rest) = if is_over { (quotient - T::one(), rest + b) } else { (quotient, rest) };
    let whole = quotient.floor();
    let whole = if quotient - whole > (T::one() + T::one()).recip() { whole + T::one() } else { whole };
    (if b == zero { a / b } else { whole.copysign(a / b) }, rest.copysign(b))
}

/// The float next to `$a` on the side of `$b`. Within one sign, floats are in the order of their bits.
macro_rules! next_after {
    ($a:expr, $b:expr) => {{
        let (a, b, zero) = ($a, $b, Self::default());
        let step = select_unpredictable((a < b) == (a > zero), 1, !0);
        let next = select_unpredictable(
            a == zero,
            Self::from_bits(1).copysign(b),
            Self::from_bits(a.to_bits().wrapping_add(step)),
        );
        select_unpredictable((a < b) | (b < a), next, select_unpredictable(a.is_nan(), a, b))
    }};
}

macro_rules! floats {
    ($($type:ty),+) => {$(
        impl Arithmetic for $type {
            #[inline(always)]
            fn binary(op: BinaryOp, &a: &Self, &b: &Self) -> Self {
                match op {
                    BinaryOp::Add => a + b,
                    BinaryOp::Sub => a - b,
                    BinaryOp::Mul => a * b,
                    BinaryOp::Div => a / b,
                    BinaryOp::Rem => a % b,
                    BinaryOp::RemEuclid => a.rem_euclid(b),
                    BinaryOp::FloorDiv => floor_div_rem(a, b).0,
                    BinaryOp::FloorRem => floor_div_rem(a, b).1,
                    BinaryOp::LogAddExp if a == b => a + Self::ln(2.0),
                    BinaryOp::LogAddExp => a.max(b) + (-(a - b).abs()).exp().ln_1p(),
                    BinaryOp::CopySign => a.copysign(b),
                    BinaryOp::NextAfter => next_after!(a, b),
                    BinaryOp::Pow => simple_power(a, b).unwrap_or_else(|| a.powf(b)),
                    BinaryOp::Maximum => select_unpredictable((a >= b) | a.is_nan(), a, b),
                    BinaryOp::Minimum => select_unpredictable((a <= b) | a.is_nan(), a, b),
                    BinaryOp::Atan2 => a.atan2(b),
                    BinaryOp::Hypot => a.hypot(b),
                    BinaryOp::MulOrZero => select_unpredictable((a == 0.0) | (b == 0.0), 0.0, a * b),
                    BinaryOp::DivOrZero => select_unpredictable((a == 0.0) | b.is_infinite(), 0.0, a / b),
                    BinaryOp::And | BinaryOp::Or | BinaryOp::Xor | BinaryOp::Shl | BinaryOp::Shr => undefined(op),
                }
            }

            compare_in_order!();
        }

        impl Arithmetic for Complex<$type> {
            #[inline(always)]
            fn binary(op: BinaryOp, &a: &Self, &b: &Self) -> Self {
                let wide = |z: Self| Complex::new(f64::from(z.re), f64::from(z.im));
                let narrow = |z: Complex<f64>| Self::new(z.re as $type, z.im as $type);
                match op {
                    BinaryOp::Add => a + b,
                    BinaryOp::Sub => a - b,
                    BinaryOp::MulOrZero if (a == Self::ZERO) | (b == Self::ZERO) => Self::ZERO,
                    BinaryOp::DivOrZero if a == Self::ZERO || b.is_infinite() => Self::ZERO,
                    BinaryOp::Mul | BinaryOp::MulOrZero => a * b,
                    BinaryOp::Div | BinaryOp::DivOrZero => narrow(complex::divide(wide(a), wide(b))),
                    BinaryOp::Pow => narrow(complex::power(wide(a), wide(b))),
                    _ => undefined(op),
                }
            }

            #[inline(always)]
            fn compare(op: Comparison, a: &Self, b: &Self) -> bool {
                match op {
                    Comparison::Equal => (a.re == b.re) & (a.im == b.im),
                    Comparison::NotEqual => (a.re != b.re) | (a.im != b.im),
                    Comparison::Less | Comparison::LessEqual => undefined(op),
                }
            }
        }
    )+};
}

floats!(f32, f64);

macro_rules! halves {
    ($($type:ty),+) => {$(
        impl Arithmetic for $type {
            #[inline(always)]
            fn binary(op: BinaryOp, a: &Self, b: &Self) -> Self {
                if op == BinaryOp::NextAfter {
                    return next_after!(*a, *b);
                }
                Self::from_f32(f32::binary(op, &a.to_f32(), &b.to_f32()))
            }

            compare_in_order!();
        }
    )+};
}

halves!(f16, bf16);

impl Arithmetic for bool {
    #[inline(always)]
    fn binary(op: BinaryOp, &a: &Self, &b: &Self) -> Self {
        match op {
            BinaryOp::Add | BinaryOp::Maximum | BinaryOp::Or => a | b,
            BinaryOp::Mul | BinaryOp::Minimum | BinaryOp::And => a & b,
            BinaryOp::Xor => a ^ b,
            _ => undefined(op),
        }
    }

    compare_in_order!();
}

impl Arithmetic for String {
    fn binary(op: BinaryOp, a: &Self, b: &Self) -> Self {
        match op {
            BinaryOp::Maximum => a.max(b).clone(),
            BinaryOp::Minimum => a.min(b).clone(),
            _ => undefined(op),
        }
    }

    compare_in_order!();
}
