//! Makes the bounds of a method appear to be written at its name.
//!
//! When a bound fails, rustc quotes it, and then every macro that it came through. This leaves one quoted line.

use proc_macro2::{Group, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{FnArg, ImplItemFn, Signature};

/// `arguments` are a token written outside any macro, and the method's name.
pub fn expand(arguments: TokenStream, mut method: ImplItemFn) -> syn::Result<TokenStream> {
    let spans: Vec<Span> = arguments.into_iter().map(|token| token.span()).collect();
    relocate(&mut method.sig, spans[0].located_at(spans[1]))?;
    Ok(method.into_token_stream())
}

pub fn relocate(signature: &mut Signature, span: Span) -> syn::Result<()> {
    let clause = syn::parse2(with_span(&signature.generics.where_clause, span))?;
    signature.generics = syn::parse2(with_span(&signature.generics, span))?;
    signature.generics.where_clause = clause;
    for input in &mut signature.inputs {
        if let FnArg::Typed(input) = input {
            input.ty = syn::parse2(with_span(&input.ty, span))?;
        }
    }
    Ok(())
}

fn with_span(tokens: &impl ToTokens, span: Span) -> TokenStream {
    let moved = tokens.to_token_stream().into_iter().map(|mut token| {
        match &token {
            TokenTree::Group(group) => {
                token = Group::new(group.delimiter(), with_span(&group.stream(), span)).into()
            }
            // rustdoc shows a constant, such as that of `Len<3>`, by quoting the source at its span.
            TokenTree::Literal(_) => return token,
            _ => {}
        }
        token.set_span(span);
        token
    });
    moved.collect()
}
