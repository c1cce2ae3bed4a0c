//! `einsum!` and `rearrange!`.
//!
//! Each parses and checks its pattern, and expands to two things: the pattern as data for the run time, and
//! calls on zero-sized markers whose types work out the result's shape.

pub mod einsum;
mod groups;
pub mod rearrange;
mod subscripts;
mod typing;

use syn::parse::ParseStream;
use syn::{Expr, ExprLit, Lit, LitStr};

use crate::syntax::unwrapped;

/// The text of the first argument, and what `parse` makes of it.
fn pattern<T>(input: ParseStream<'_>, parse: fn(&str) -> Result<T, String>) -> syn::Result<(LitStr, T)> {
    let expr = input.parse()?;
    let Expr::Lit(ExprLit { lit: Lit::Str(literal), .. }) = unwrapped(&expr) else {
        return Err(syn::Error::new_spanned(expr, "the pattern must be a string literal"));
    };
    let parsed = parse(&literal.value()).map_err(|why| refuse(literal, &why))?;
    Ok((literal.clone(), parsed))
}

fn refuse(pattern: &LitStr, why: &str) -> syn::Error {
    syn::Error::new(pattern.span(), format!("in the pattern {:?}, {why}", pattern.value()))
}

/// The first item that occurs twice.
fn repeated<T: PartialEq>(items: &[T]) -> Option<&T> {
    items.iter().enumerate().find(|(position, item)| items[..*position].contains(item)).map(|(_, item)| item)
}
