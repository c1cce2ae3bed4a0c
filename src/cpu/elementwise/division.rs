//! Dividing integers by one number, as a product and two shifts: Granlund and Montgomery's method.

use crate::cpu::machine::isa::vectorized;
use crate::dtype::{BinaryOp, Element, convert};
use crate::storage::{Output, Slice};

/// Fewer elements do not repay finding the multiplier.
const LEAST_LEN: usize = 16;

/// A divisor of 2 or more, for dividends of 32 bits.
#[derive(Clone, Copy)]
struct Divisor {
    multiplier: u32,
    shift: u32,
}

impl Divisor {
    fn new(divisor: u32) -> Self {
        let (divisor, shift) = (u64::from(divisor), (divisor - 1).ilog2());
        Self { multiplier: ((((2 << shift) - divisor) << 32) / divisor + 1) as u32, shift }
    }

    #[inline(always)]
    fn quotient(self, dividend: u32) -> u32 {
        let high = ((u64::from(dividend) * u64::from(self.multiplier)) >> 32) as u32;
        (high + ((dividend - high) >> 1)) >> self.shift
    }
}

fn is_uniform<T: Copy + Eq>(divisors: &[T]) -> bool {
    vectorized::<true, _>(
        #[inline(always)]
        || divisors.iter().fold(true, |all, &divisor| all & (divisor == divisors[0])),
    )
}

/// The kernel of `Div`, `Rem` or `RemEuclid` on integers of up to 32 bits.
pub(super) fn kernel<T: Element + Copy + Ord>(op: BinaryOp, inputs: &[Slice<'_>], output: &mut Output<'_>) {
    let (dividends, divisors, mut writer) =
        (inputs[0].get::<T>(), inputs[1].get::<T>(), output.writer::<T>());
    let size = |x: T| if x < T::default() { convert::<T, u32>(&x).wrapping_neg() } else { convert(&x) };
    let (first, is_long) = (divisors[0], divisors.len() >= LEAST_LEN);
    if !(is_long && size(first) > 1 && is_uniform(divisors)) {
        return writer.extend(dividends.iter().zip(divisors).map(|(a, b)| T::binary(op, a, b)));
    }
    let (divisor, modulus) = (Divisor::new(size(first)), size(first));
    let wrap = if op == BinaryOp::RemEuclid { modulus } else { 0 };
    vectorized::<true, _>(
        #[inline(always)]
        move || {
            if op == BinaryOp::Div {
                return writer.extend(dividends.iter().map(|&x| {
                    let quotient = divisor.quotient(size(x));
                    convert::<u32, T>(&if (x < T::default()) == (first < T::default()) {
                        quotient
                    } else {
                        quotient.wrapping_neg()
                    })
                }));
            }
            writer.extend(dividends.iter().map(|&x| {
                let remainder = size(x) - divisor.quotient(size(x)) * modulus;
                convert::<u32, T>(&if x < T::default() && remainder != 0 {
                    wrap.wrapping_sub(remainder)
                } else {
                    remainder
                })
            }));
        },
    );
}
