//! The tokens of one element.

use proc_macro2::{Delimiter, Group, Ident, Literal, Span, TokenStream, TokenTree};
use quote::quote;
use syn::Expr;

use super::constant::{Float, Value};
use super::dtype::Kind;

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

// A value that has overflowed is reported before it is used, so any token will do for it.
pub fn single(x: Float) -> TokenTree {
    match x.single.unwrap_or(f32::INFINITY) {
        x if x.is_finite() => Literal::f32_unsuffixed(x).into(),
        x => non_finite(x.into()),
    }
}

pub fn double(x: Float) -> TokenTree {
    match x.double.unwrap_or(f64::INFINITY) {
        x if x.is_finite() => Literal::f64_unsuffixed(x).into(),
        x => non_finite(x),
    }
}

pub fn widened_single(x: Float) -> TokenTree {
    double(Float { double: x.single.map(f64::from), ..x })
}

/// A division by zero, which unlike `f32::NAN` has whichever float type is wanted.
fn non_finite(x: f64) -> TokenTree {
    let numerator = Literal::f64_unsuffixed(if x.is_nan() { 0.0 } else { x.signum() });
    Group::new(Delimiter::Parenthesis, quote!(#numerator / 0.0)).into()
}

/// Makes real parentheses of the invisible ones around another macro's `$e`. The compiler ignores them
/// in a procedural macro's output, which would turn `$e * 2` into `1 + 2 * 2`.
pub fn parenthesise(tokens: TokenStream) -> TokenStream {
    let has_operator = |group: &Group| {
        use Expr::{Binary, Cast, Closure, Range, RawAddr, Reference, Unary};
        let expr = syn::parse2(group.stream());
        matches!(expr, Ok(Binary(_) | Cast(_) | Closure(_) | Range(_) | RawAddr(_) | Reference(_) | Unary(_)))
    };
    let trees = tokens.into_iter().map(|tree| {
        let TokenTree::Group(group) = &tree else { return tree };
        let (delimiter, span) = match group.delimiter() {
            Delimiter::None if has_operator(group) => {
                (Delimiter::Parenthesis, Span::call_site().located_at(group.span()))
            }
            delimiter => (delimiter, group.span()),
        };
        let mut group = Group::new(delimiter, parenthesise(group.stream()));
        group.set_span(span);
        group.into()
    });
    trees.collect()
}
