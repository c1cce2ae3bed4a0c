//! `shape![..]`: a tuple, of types or of values.

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use syn::parse::ParseStream;

use crate::axis;

pub fn expand(krate: &TokenTree, input: ParseStream<'_>) -> syn::Result<TokenStream> {
    let axes = axis::parse_all(input)?;
    let axes = axes.iter().map(|axis| axis.expand(krate));
    Ok(quote!((#(#axes,)*)))
}
