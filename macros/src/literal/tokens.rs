//! The tokens of elements.

use proc_macro2::{Delimiter, Group, Ident, Literal, Span, TokenTree};
use quote::quote;

use super::constant::{Float, Value};
use super::dtype::{DType, Kind};

/// A constant as Rust writes it, widened to `kind`. A complex number is the array of its parts.
pub fn carried(kind: Kind, value: &Value, float: fn(Float) -> TokenTree) -> TokenTree {
    match (value, kind) {
        (Value::Bool(flag), _) => Ident::new(if *flag { "true" } else { "false" }, Span::call_site()).into(),
        (Value::String(text), _) => Literal::string(text).into(),
        (Value::Integer(integer), Kind::Integer) => Literal::i128_unsuffixed(*integer).into(),
        (_, Kind::Complex) => {
            let [re, im] = value.parts().map(float);
            Group::new(Delimiter::Bracket, quote!(#re, #im)).into()
        }
        _ => float(value.parts()[0]),
    }
}

/// Numbers of a dtype that is `size` bytes wide, as one little-endian byte string.
pub fn packed<'a>(dtype: DType, size: usize, values: impl Iterator<Item = &'a Value>) -> Literal {
    let mut bytes = Vec::new();
    for value in values {
        let bits = match (dtype, value) {
            (DType::F32, _) => value.parts()[0].single.map(|x| x.to_bits().into()),
            (DType::F64, _) => value.parts()[0].double.map(f64::to_bits),
            (_, &Value::Integer(integer)) => Some(integer as u64),
            _ => None,
        };
        bytes.extend_from_slice(&bits.expect("the dtype holds each value").to_le_bytes()[..size]);
    }
    Literal::byte_string(&bytes)
}

/// The bits of an `f64`, which unlike a decimal draw no lint for looking like pi. A value that has
/// overflowed is reported before it is used, so any bits will do for it.
pub fn double_bits(x: Float) -> TokenTree {
    Literal::u64_unsuffixed(x.double.unwrap_or(f64::INFINITY).to_bits()).into()
}

/// The bits of the `f64` that equals the `f32` value.
pub fn single_bits(x: Float) -> TokenTree {
    double_bits(Float { double: x.single.map(f64::from), ..x })
}

/// A float of whichever type is wanted, which rules out `f64::NAN` and `f64::INFINITY`.
pub fn double(x: Float) -> TokenTree {
    let x = x.double.unwrap_or(f64::INFINITY);
    if x.is_finite() {
        return Literal::f64_unsuffixed(x).into();
    }
    let numerator = Literal::f64_unsuffixed(if x.is_nan() { 0.0 } else { x.signum() });
    Group::new(Delimiter::Parenthesis, quote!(#numerator / 0.0)).into()
}
