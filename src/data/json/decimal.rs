//! The exact value of a decimal number, for the questions that a float cannot answer.

use std::cmp::Ordering;

/// `0.digits × 10^exponent`, where the digits have no zero at either end. Zero has none.
pub(crate) struct Decimal<'a> {
    is_negative: bool,
    /// May hold the decimal point, which means nothing here.
    digits: &'a str,
    exponent: i64,
}

impl<'a> Decimal<'a> {
    pub(crate) fn new(number: &'a str) -> Self {
        let unsigned = number.trim_start_matches('-');
        let (mantissa, power) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let power = power.parse().unwrap_or(if power.starts_with('-') { i64::MIN } else { i64::MAX });
        let significant = mantissa.trim_start_matches(['0', '.']);
        let (first, point) =
            (mantissa.len() - significant.len(), mantissa.find('.').unwrap_or(mantissa.len()));
        let shift = point as i64 - first as i64 + i64::from(first > point);
        Self {
            is_negative: unsigned.len() < number.len(),
            digits: significant.trim_end_matches(['0', '.']),
            exponent: power.saturating_add(shift),
        }
    }

    fn digits(&self) -> impl Iterator<Item = u8> {
        self.digits.bytes().filter(u8::is_ascii_digit).map(|digit| digit - b'0')
    }

    /// The value, unless it has a fraction or overflows.
    pub(crate) fn to_integer(&self) -> Option<i128> {
        if self.digits.is_empty() {
            return Some(0);
        }
        let zeros = u32::try_from(self.exponent.checked_sub(self.digits().count() as i64)?).ok()?;
        let digits =
            self.digits().try_fold(0i128, |sum, digit| sum.checked_mul(10)?.checked_add(digit.into()))?;
        let magnitude = digits.checked_mul(10i128.checked_pow(zeros)?)?;
        Some(if self.is_negative { -magnitude } else { magnitude })
    }

    /// Compares two numbers other than zero, without their signs.
    pub(super) fn cmp_magnitude(&self, other: &Decimal<'_>) -> Ordering {
        self.exponent.cmp(&other.exponent).then_with(|| self.digits().cmp(other.digits()))
    }
}
