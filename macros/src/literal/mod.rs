//! `tensor!`: parses a nested literal, checks its shape and dtype, and expands it to one flat list.

mod constant;
mod dtype;
mod expand;
mod names;
mod parse;
mod pasted;
mod shape;
mod split;
#[cfg(test)]
mod tests;
mod tokens;
mod typing;

use proc_macro2::{TokenStream, TokenTree};
use syn::parse::ParseStream;

use self::dtype::DType;

/// `tensor!` of the prelude.
pub fn expand(krate: &TokenTree, input: ParseStream<'_>) -> syn::Result<TokenStream> {
    expand_with(DType::F32, krate, input)
}

/// `tensor!` of `prelude64`.
pub fn expand_f64(krate: &TokenTree, input: ParseStream<'_>) -> syn::Result<TokenStream> {
    expand_with(DType::F64, krate, input)
}

fn expand_with(default_float: DType, krate: &TokenTree, input: ParseStream<'_>) -> syn::Result<TokenStream> {
    let mut literal: parse::Literal = input.parse()?;
    let bindings = names::bind(krate, &mut literal.root);
    let flat = shape::flatten(&literal.root)?;
    let typing = typing::infer(literal.prefix.as_ref(), &flat.elements, default_float)?;
    Ok(expand::expand(krate, bindings, &flat, &typing))
}
