//! Dividing many `i32` by one, with a product in `f64`.
#![allow(unsafe_code)]

/// A little larger than the true reciprocal, so that an exact quotient is never rounded down. The excess moves a
/// quotient by less than the reciprocal itself, and so never up to the next whole number.
#[derive(Clone, Copy)]
pub(crate) struct Reciprocal(f64);

impl Reciprocal {
    /// `None` for 0, 1 and -1.
    pub(crate) fn of(divisor: i32) -> Option<Self> {
        const EXCESS: f64 = 1.0 / (1u64 << 40) as f64;
        (divisor.unsigned_abs() > 1).then(|| Self((1.0 + EXCESS) / f64::from(divisor)))
    }

    /// The quotient, rounded toward zero.
    #[inline(always)]
    pub(crate) fn times(self, dividend: i32) -> i32 {
        // SAFETY: the reciprocal is at most about a half in size, so the product is finite and within range.
        unsafe { (f64::from(dividend) * self.0).to_int_unchecked() }
    }
}
