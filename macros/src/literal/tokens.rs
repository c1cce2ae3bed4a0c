//! The tokens of elements.

use proc_macro2::{Delimiter, Group, Literal, TokenStream, TokenTree};
use quote::{ToTokens, quote};

use super::constant::{Float, Value};
use super::dtype::{DType, Kind};

/// Constants of one kind, as the argument of that kind's table. `float` gives the value of a float or of a part.
pub fn listed<'a>(
    kind: Kind,
    values: impl Iterator<Item = &'a Value>,
    float: fn(Float) -> Option<f64>,
) -> TokenStream {
    // A value that has overflowed is reported before it is used, so any bits will do for it.
    let float = |x| float(x).unwrap_or(f64::INFINITY).to_le_bytes();
    let (mut bytes, mut strings) = (Vec::new(), Vec::new());
    for value in values {
        match (value, kind) {
            (Value::String(text), _) => strings.push(text),
            (&Value::Bool(flag), _) => bytes.push(flag.into()),
            (Value::Integer(integer), Kind::Integer) => bytes.extend(integer.to_le_bytes()),
            (_, Kind::Complex) => bytes.extend(value.parts().into_iter().flat_map(float)),
            _ => bytes.extend(float(value.parts()[0])),
        }
    }
    if kind == Kind::String {
        quote!(&[#(#strings),*])
    } else {
        Literal::byte_string(&bytes).into_token_stream()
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

/// A float of whichever type is wanted, which rules out `f64::NAN` and `f64::INFINITY`.
pub fn double(x: Float) -> TokenTree {
    let x = x.double.unwrap_or(f64::INFINITY);
    if x.is_finite() {
        return Literal::f64_unsuffixed(x).into();
    }
    let numerator = Literal::f64_unsuffixed(if x.is_nan() { 0.0 } else { x.signum() });
    Group::new(Delimiter::Parenthesis, quote!(#numerator / 0.0)).into()
}
