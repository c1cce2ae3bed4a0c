//! One field of a table as a number, and back.

use std::fmt::{self, Write};

use half::{bf16, f16};

use crate::data::Decimal;
use crate::dtype::{DType, Scalar, convert, with_dtype};

/// Why a field is not a value of a dtype.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    NotANumber,
    /// A fraction, an infinity, NaN or no value, for an integer dtype or `bool`.
    NotWhole,
    OutOfRange,
}

pub fn is_number(text: &str) -> bool {
    text.parse::<f64>().is_ok()
}

/// An empty field is NaN.
#[inline]
pub fn parse(text: &str, dtype: DType) -> Result<Scalar, Fault> {
    match dtype {
        _ if dtype.is_float() && text.is_empty() => Ok(Scalar::Float(f64::NAN)),
        _ if dtype.is_float() => float(text, dtype).map(Scalar::Float),
        DType::C64 => complex(text, DType::F32),
        DType::C128 => complex(text, DType::F64),
        DType::Bool if text.eq_ignore_ascii_case("true") => Ok(Scalar::Signed(1)),
        DType::Bool if text.eq_ignore_ascii_case("false") => Ok(Scalar::Signed(0)),
        _ => integer(text, dtype),
    }
}

#[inline]
fn float(text: &str, dtype: DType) -> Result<f64, Fault> {
    // Rounding to `f64` first would now and then miss the nearest `f32`.
    let x = if dtype == DType::F32 { text.parse::<f32>().map(f64::from) } else { text.parse() };
    let x = match (dtype, x.map_err(|_| Fault::NotANumber)?) {
        (DType::F16, x) => convert::<_, f16>(&x).into(),
        (DType::BF16, x) => convert::<_, bf16>(&x).into(),
        (_, x) => x,
    };
    if x.is_infinite() && text.contains(|c: char| c.is_ascii_digit()) {
        Err(Fault::OutOfRange)
    } else {
        Ok(x)
    }
}

/// Also reads a whole number that is written as a float, as NumPy's `savetxt` writes every integer.
fn integer(text: &str, dtype: DType) -> Result<Scalar, Fault> {
    let x: i128 = text.parse().or_else(|_| match float(text, DType::F64) {
        Ok(x) if x.is_finite() && x.abs() > 1e30 => Err(Fault::OutOfRange),
        Ok(x) if x.is_finite() => {
            Decimal::new(text.trim_start_matches('+')).to_integer().ok_or(Fault::NotWhole)
        }
        Err(fault) if !text.is_empty() => Err(fault),
        _ => Err(Fault::NotWhole),
    })?;
    let fits = match dtype {
        DType::Bool => x == 0 || x == 1,
        _ => with_dtype!(dtype, T in integer => (T::MIN.into()..=T::MAX.into()).contains(&x)),
    };
    let scalar = i64::try_from(x).map_or(Scalar::Unsigned(x as u64), Scalar::Signed);
    if fits { Ok(scalar) } else { Err(Fault::OutOfRange) }
}

/// Reads `(1+2j)` as NumPy writes it, with or without the parentheses, or either part alone.
fn complex(text: &str, part: DType) -> Result<Scalar, Fault> {
    if text.is_empty() {
        return Ok(Scalar::Complex(f64::NAN, 0.0));
    }
    let text = text.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')).unwrap_or(text);
    let Some(sum) = text.strip_suffix('j') else { return Ok(Scalar::Complex(float(text, part)?, 0.0)) };
    let is_operator = |&(at, _): &(usize, &str)| at > 0 && !sum[..at].ends_with(['e', 'E']);
    let (re, im) = match sum.match_indices(['+', '-']).find(is_operator) {
        Some((at, "+")) => (&sum[..at], &sum[at + 1..]),
        Some((at, _)) => sum.split_at(at),
        None => ("0", sum),
    };
    Ok(Scalar::Complex(float(re, part)?, float(im, part)?))
}

/// Writes the shortest text that [`parse`] reads back as this value of the dtype. A `bool` is 0 or 1.
pub fn print(number: Scalar, dtype: DType, out: &mut String) -> fmt::Result {
    let is_double = matches!(dtype, DType::F64 | DType::C128);
    let float = |x: f64, out: &mut String| {
        if is_double { write!(out, "{x:?}") } else { write!(out, "{:?}", x as f32) }
    };
    match number {
        Scalar::Signed(x) => write!(out, "{x}"),
        Scalar::Unsigned(x) => write!(out, "{x}"),
        Scalar::Float(x) => float(x, out),
        Scalar::Complex(re, im) => {
            out.push('(');
            float(re, out)?;
            out.push(if im.is_sign_negative() && !im.is_nan() { '-' } else { '+' });
            float(im.abs(), out)?;
            out.write_str("j)")
        }
    }
}
