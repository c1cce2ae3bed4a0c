//! `#[derive(Tensors)]`: parse the struct, sort its type parameters, and expand the four impls.

mod expand;
mod parameters;
mod parse;
mod standard;

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::DeriveInput;

use crate::syntax::any_token;

pub fn expand(input: DeriveInput) -> syn::Result<TokenStream> {
    let container = parse::Container::new(input)?;
    let parameters = parameters::Parameters::new(&container)?;
    let mut impls = expand::impls(&container, &parameters);
    impls.extend(standard::impls(&container));
    Ok(impls)
}

/// Types are searched as tokens, because `shape![..]` hides its parts from syn.
fn mentions(tokens: impl ToTokens, name: impl ToString) -> bool {
    let name = name.to_string();
    any_token(tokens, &|token| matches!(token, TokenTree::Ident(ident) if *ident == name))
}
