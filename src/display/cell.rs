//! The text of one element.

use std::fmt::{self, Write};

use half::{bf16, f16};
use num_complex::Complex;

use super::number::{Decimal, digit_count, non_finite, rounded_width_at_most};
use crate::dtype::Element;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    /// As TensorFlow.js writes an element: floats to 7 decimals at most, and strings in single quotes.
    Rounded,
    /// As TensorFlow.js writes rank 0: floats in full, and strings as they are.
    Bare,
    /// Floats with exactly this many decimals, rounded as Rust's `{:.3}` does.
    Fixed(usize),
    /// As a Rust literal that reads back to the same value.
    Faithful,
    /// Numbers as Rust's `{:e}` and `{:E}` write them.
    Scientific(Scientific),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Scientific {
    pub case: Case,
    /// `None` is as many as tell the number from its neighbours.
    pub decimals: Option<usize>,
}

/// Of the letter before an exponent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Case {
    Lower,
    Upper,
}

impl Scientific {
    fn write(self, x: impl fmt::LowerExp + fmt::UpperExp, out: &mut dyn Write) -> fmt::Result {
        match (self.case, self.decimals) {
            (Case::Lower, None) => write!(out, "{x:e}"),
            (Case::Lower, Some(decimals)) => write!(out, "{x:.decimals$e}"),
            (Case::Upper, None) => write!(out, "{x:E}"),
            (Case::Upper, Some(decimals)) => write!(out, "{x:.decimals$E}"),
        }
    }
}

pub(crate) trait Cell: Element {
    fn write(&self, style: Style, out: &mut dyn Write) -> fmt::Result;

    /// The length of the text in UTF-16 units, as JavaScript counts. Aligning a column asks this of every
    /// row, hidden or not, so numbers answer by arithmetic.
    fn width(&self, style: Style) -> usize {
        measure(self, style)
    }

    /// A bound on the width that costs less to find. Once a column is this wide, the element is settled.
    fn width_at_most(&self, _: Style) -> usize {
        usize::MAX
    }
}

fn measure(cell: &impl Cell, style: Style) -> usize {
    struct Width(usize);

    impl Write for Width {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            self.0 += text.encode_utf16().count();
            Ok(())
        }
    }

    let mut width = Width(0);
    cell.write(style, &mut width).expect("counting cannot fail");
    width.0
}

impl Cell for bool {
    fn write(&self, _: Style, out: &mut dyn Write) -> fmt::Result {
        write!(out, "{self}")
    }

    fn width(&self, _: Style) -> usize {
        if *self { "true".len() } else { "false".len() }
    }
}

impl Cell for String {
    fn write(&self, style: Style, out: &mut dyn Write) -> fmt::Result {
        match style {
            Style::Bare => out.write_str(self),
            Style::Faithful => write!(out, "{self:?}"),
            Style::Rounded | Style::Fixed(_) | Style::Scientific(_) => write!(out, "'{self}'"),
        }
    }
}

macro_rules! integers {
    ($($type:ty),+) => {$(
        impl Cell for $type {
            fn write(&self, style: Style, out: &mut dyn Write) -> fmt::Result {
                match style {
                    Style::Scientific(notation) => notation.write(i128::from(*self), out),
                    _ => write!(out, "{self}"),
                }
            }

            fn width(&self, style: Style) -> usize {
                match style {
                    Style::Scientific(_) => measure(self, style),
                    _ => digit_count(self.abs_diff(0).into()) + usize::from(i128::from(*self) < 0),
                }
            }
        }
    )+};
}

integers!(i8, i16, i32, i64, u8, u16, u32, u64);

fn write_float(x: f64, style: Style, out: &mut dyn Write) -> fmt::Result {
    match (non_finite(x), style) {
        (Some(name), _) => out.write_str(name),
        (None, Style::Rounded) => write!(out, "{}", Decimal::rounded(x)),
        (None, Style::Fixed(decimals)) => write!(out, "{x:.decimals$}"),
        (None, Style::Scientific(notation)) => notation.write(x, out),
        (None, Style::Bare | Style::Faithful) => write!(out, "{}", Decimal::shortest(x)),
    }
}

/// The width of what [`write_float`] writes, where it can be had without writing.
#[inline]
fn float_width(x: f64, style: Style) -> Option<usize> {
    match (non_finite(x), style) {
        (_, Style::Bare | Style::Faithful | Style::Scientific(_)) => None,
        (Some(name), _) => Some(name.len()),
        (None, Style::Rounded) => Some(Decimal::rounded(x).width()),
        (None, Style::Fixed(decimals)) => {
            // Rounding can add a digit only to a number whose whole part is all nines.
            let whole = x.abs().min(1e19) as u64;
            let is_settled = x.abs() < 1e19 && digit_count(whole) == digit_count(whole + 1);
            let marks = usize::from(x.is_sign_negative()) + usize::from(decimals > 0);
            is_settled.then(|| digit_count(whole) + marks + decimals)
        }
    }
}

macro_rules! floats {
    ($($type:ty as $printed:ty),+) => {$(
        impl Cell for $type {
            fn write(&self, style: Style, out: &mut dyn Write) -> fmt::Result {
                match style {
                    Style::Faithful => write!(out, "{self:?}"),
                    // Widening would show digits that the dtype does not have.
                    Style::Scientific(notation) if self.is_finite() => notation.write(<$printed>::from(*self), out),
                    _ => write_float(f64::from(*self), style, out),
                }
            }

            #[inline]
            fn width(&self, style: Style) -> usize {
                float_width(f64::from(*self), style).unwrap_or_else(|| measure(self, style))
            }

            #[inline]
            fn width_at_most(&self, style: Style) -> usize {
                if style == Style::Rounded { rounded_width_at_most(f64::from(*self)) } else { usize::MAX }
            }
        }
    )+};
}

floats!(f16 as f32, bf16 as f32, f32 as f32, f64 as f64);

impl<F: Cell + num_traits::Float> Cell for Complex<F>
where
    Self: Element,
{
    fn write(&self, style: Style, out: &mut dyn Write) -> fmt::Result {
        // TensorFlow.js always writes a plus, as in `1 + -2j`.
        let subtracts = style == Style::Faithful && self.im.is_sign_negative() && !self.im.is_nan();
        let (sign, im) = if subtracts { (" - ", -self.im) } else { (" + ", self.im) };
        self.re.write(style, out)?;
        out.write_str(sign)?;
        im.write(style, out)?;
        out.write_char('j')
    }

    fn width(&self, style: Style) -> usize {
        match style {
            Style::Faithful => measure(self, style),
            _ => self.re.width(style) + " + j".len() + self.im.width(style),
        }
    }
}
