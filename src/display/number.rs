//! Floats as JavaScript writes them.

use std::fmt::{self, Write};

/// The digits of `digits * 10^exponent`, without trailing zeros. Zero has no sign.
#[derive(Clone, Copy)]
pub(super) struct Decimal {
    negative: bool,
    digits: u64,
    exponent: i32,
}

/// TensorFlow.js rounds to this many decimals.
const DECIMALS: i32 = 7;
const SCALE: u32 = 10u32.pow(DECIMALS as u32);

impl Decimal {
    #[inline]
    fn new(negative: bool, mut digits: u64, mut exponent: i32) -> Self {
        if digits == 0 {
            return Self { negative: false, digits, exponent: 0 };
        }
        while digits.is_multiple_of(10) {
            (digits, exponent) = (digits / 10, exponent + 1);
        }
        Self { negative, digits, exponent }
    }

    /// Reads std's `{:e}` form of a magnitude.
    fn parse(negative: bool, text: &str) -> Self {
        let (mantissa, exponent) = text.split_once('e').expect("`{:e}` writes an exponent");
        let exponent: i32 = exponent.parse().expect("an exponent is an integer");
        let decimals = mantissa.len().saturating_sub(2) as i32;
        let digits = mantissa.bytes().filter(u8::is_ascii_digit).fold(0, |n, d| n * 10 + u64::from(d - b'0'));
        Self::new(negative, digits, exponent - decimals)
    }

    /// The fewest digits that read back as the finite `x`: JavaScript's `x.toString()`.
    pub(super) fn shortest(x: f64) -> Self {
        let (negative, size) = (x < 0.0, x.abs());
        let shortest = Self::parse(negative, &Text::of(format_args!("{size:e}")));
        // Of two equally near candidates std takes the larger, and JavaScript the even one, as std does
        // when it is given a precision. Two candidates read back alike only if they have 16 digits or more.
        if shortest.len() >= 16 && shortest.digits % 2 == 1 {
            let nearest = Text::of(format_args!("{size:.*e}", shortest.len() as usize - 1));
            if nearest.parse() == Ok(size) {
                return Self::parse(negative, &nearest);
            }
        }
        shortest
    }

    /// JavaScript's `parseFloat(x.toFixed(7)).toString()`, of a finite `x`.
    #[inline]
    pub(super) fn rounded(x: f64) -> Self {
        let (negative, size) = (x < 0.0, x.abs());
        // From here floats are over 1e-7 apart, so the rounded value reads back as `x`.
        if size >= f64::from(1 << 29) {
            let is_exact = size < 1e15 && size == (size as u64) as f64;
            return if is_exact { Self::new(negative, size as u64, 0) } else { Self::shortest(x) };
        }
        // Exactly, in integers: `size` is `mantissa / 2^shift`, and a tie goes away from zero.
        let (mantissa, exponent, _) = num_traits::Float::integer_decode(size);
        let shift = exponent.unsigned_abs().min(127);
        let units = (((u128::from(mantissa) * u128::from(SCALE)) >> (shift - 1)).div_ceil(2)) as u64;
        // Up to 15 digits always survive the trip through an `f64`.
        if units < 10u64.pow(15) {
            Self::new(negative, units, -DECIMALS)
        } else {
            Self::shortest((units as f64 / f64::from(SCALE)).copysign(x))
        }
    }

    #[inline]
    fn len(self) -> i32 {
        digit_count(self.digits) as i32
    }

    /// How many digits stand before the decimal point; negative for zeros after it.
    #[inline]
    fn point(self) -> i32 {
        self.len() + self.exponent
    }

    /// Whether the size is below 1e-6, or 1e21 and above.
    #[inline]
    fn has_exponent(self) -> bool {
        !(-5..=21).contains(&self.point())
    }

    /// The length of the text, without writing it.
    #[inline]
    pub(super) fn width(self) -> usize {
        let (len, point) = (self.len(), self.point());
        let unsigned = if self.has_exponent() {
            len + i32::from(len > 1) + 2 + digit_count((point - 1).unsigned_abs().into()) as i32
        } else if self.exponent >= 0 {
            point
        } else {
            point.max(1) + 1 - self.exponent
        };
        unsigned as usize + usize::from(self.negative)
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (digits, point) = (Text::of(format_args!("{}", self.digits)), self.point());
        let (digits, width) = (&*digits, point.unsigned_abs() as usize);
        f.write_str(if self.negative { "-" } else { "" })?;
        if self.has_exponent() {
            let (first, rest) = digits.split_at(1);
            write!(f, "{first}{}{rest}e{:+}", if rest.is_empty() { "" } else { "." }, point - 1)
        } else if self.exponent >= 0 {
            write!(f, "{digits:0<width$}")
        } else if point > 0 {
            write!(f, "{}.{}", &digits[..width], &digits[width..])
        } else {
            write!(f, "0.{:0<width$}{digits}", "")
        }
    }
}

#[inline]
pub(super) fn digit_count(n: u64) -> usize {
    n.checked_ilog10().map_or(1, |log| log as usize + 1)
}

/// The width of [`Decimal::rounded`] if `x` needs every decimal, as most floats do.
#[inline]
pub(super) fn rounded_width_at_most(x: f64) -> usize {
    if x.abs() < 1e9 {
        usize::from(x < 0.0) + digit_count((x.abs() as u32).into()) + 1 + DECIMALS as usize
    } else {
        usize::MAX
    }
}

/// JavaScript's name for a float that is not finite.
#[inline]
pub(super) fn non_finite(x: f64) -> Option<&'static str> {
    match x {
        _ if x.is_finite() => None,
        f64::INFINITY => Some("Infinity"),
        f64::NEG_INFINITY => Some("-Infinity"),
        _ => Some("NaN"),
    }
}

/// One number's text, on the stack.
struct Text(smallvec::SmallVec<[u8; 32]>);

impl Text {
    fn of(arguments: fmt::Arguments<'_>) -> Self {
        let mut text = Self(smallvec::SmallVec::new());
        text.write_fmt(arguments).expect("writing a number to memory cannot fail");
        text
    }
}

impl Write for Text {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.extend_from_slice(text.as_bytes());
        Ok(())
    }
}

impl std::ops::Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        str::from_utf8(&self.0).expect("only whole strings were written")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn samples() -> impl Iterator<Item = f64> {
        let mut rng = fastrand::Rng::with_seed(7);
        let draw = move || match rng.u8(..4) {
            0 => f64::from_bits(rng.u64(..)),
            1 => f32::from_bits(rng.u32(..)).into(),
            2 => f64::from(rng.i32(..) >> rng.u32(..32)) / 256.0,
            _ => (rng.f64() - 0.5) * 10f64.powi(rng.i32(-9..24)),
        };
        std::iter::repeat_with(draw).filter(|x| x.is_finite()).take(20_000)
    }

    #[test]
    fn the_width_is_the_length_of_the_text() {
        for decimal in samples().flat_map(|x| [Decimal::shortest(x), Decimal::rounded(x)]) {
            assert_eq!(decimal.width(), decimal.to_string().len(), "{decimal}");
        }
    }

    #[test]
    fn no_rounded_number_is_wider_than_its_bound() {
        for x in samples() {
            assert!(Decimal::rounded(x).width() <= rounded_width_at_most(x), "{x:e}");
        }
    }

    #[test]
    fn the_shortest_text_reads_back() {
        for x in samples() {
            assert_eq!(Decimal::shortest(x).to_string().parse(), Ok(x));
        }
    }

    #[test]
    fn rounding_agrees_with_std_away_from_ties() {
        for x in samples().filter(|x| (x * 256.0).abs() % 2.0 != 1.0) {
            let expected = Decimal::shortest(format!("{x:.7}").parse().unwrap());
            assert_eq!(Decimal::rounded(x).to_string(), expected.to_string(), "{x:e}");
        }
    }
}
