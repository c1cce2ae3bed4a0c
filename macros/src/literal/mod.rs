//! `tensor!`: parses a nested literal, checks its shape and dtype, and expands it to one flat list.

mod constant;
mod dtype;
mod expand;
mod parse;
mod shape;
#[cfg(test)]
mod tests;
mod tokens;
mod typing;

use proc_macro2::{TokenStream, TokenTree};
use syn::parse::ParseStream;

pub fn expand(krate: &TokenTree, input: ParseStream<'_>) -> syn::Result<TokenStream> {
    let literal: parse::Literal = input.parse()?;
    let flat = shape::flatten(&literal.root)?;
    let typing = typing::infer(literal.prefix.as_ref(), &flat.elements)?;
    Ok(expand::expand(krate, &flat, &typing))
}
