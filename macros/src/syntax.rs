//! What the macros' parsers and expansions share.

use proc_macro2::{Delimiter, Literal, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::{Expr, Ident, Token};

use crate::fragments;

/// Runs a macro on the tokens that follow `$crate`. A failure expands to that one error and nothing else.
pub fn run(
    input: proc_macro::TokenStream,
    expand: fn(&TokenTree, ParseStream<'_>) -> syn::Result<TokenStream>,
) -> proc_macro::TokenStream {
    let mut tokens = input.into_iter();
    let krate = TokenStream::from(tokens.next().into_iter().collect::<proc_macro::TokenStream>());
    let rest = fragments::delimit(tokens.collect::<proc_macro::TokenStream>().into());
    report(syn::parse2(krate).and_then(|krate| (|input: ParseStream<'_>| expand(&krate, input)).parse2(rest)))
}

pub fn report(expansion: syn::Result<TokenStream>) -> proc_macro::TokenStream {
    expansion.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// A variable that the user's tokens cannot see. Hygiene does not hide it from constants and unit structs, so it has a prefix.
pub fn local(name: &str) -> Ident {
    Ident::new(&format!("__{name}"), Span::mixed_site())
}

/// A span at `place` that belongs to the macro, so that errors point there and lints stay silent.
pub fn unlinted(place: Span) -> Span {
    Span::call_site().located_at(place)
}

/// The user's expression, for a place where its own braces or parentheses would draw a warning: `f({N})`.
pub fn argument(expr: &impl ToTokens) -> TokenStream {
    let tokens = expr.to_token_stream();
    let mut trees = tokens.clone().into_iter();
    let (Some(TokenTree::Group(mut group)), None) = (trees.next(), trees.next()) else { return tokens };
    if group.delimiter() == Delimiter::None {
        return argument(&group.stream());
    }
    group.set_span(unlinted(group.span()));
    group.into_token_stream()
}

/// Refuses a `#[cfg]` on an entry of a list. The macro must count the entries, and cannot evaluate it.
pub fn refuse_cfg(input: ParseStream<'_>) -> syn::Result<()> {
    if !input.peek(Token![#]) {
        return Ok(());
    }
    let attributes = input.fork().call(syn::Attribute::parse_outer)?;
    match attributes.iter().find(|attribute| attribute.path().is_ident("cfg")) {
        Some(cfg) => {
            Err(syn::Error::new_spanned(cfg, "`cfg` cannot remove an entry; put it on the whole statement"))
        }
        None => Ok(()),
    }
}

/// Looks through parentheses, and through the invisible groups around another macro's fragments.
pub fn unwrapped(expr: &Expr) -> &Expr {
    match expr {
        Expr::Group(group) => unwrapped(&group.expr),
        Expr::Paren(paren) => unwrapped(&paren.expr),
        other => other,
    }
}

/// The axis type of a static length, which is also its value.
pub fn static_axis(krate: &TokenTree, len: u128) -> TokenStream {
    let literal = Literal::u128_unsuffixed(len);
    if len == 1 { quote!(#krate::One) } else { quote!(#krate::Len::<#literal>) }
}

/// Whether any token passes `test`, at any depth.
pub fn any_token(tokens: impl ToTokens, test: &impl Fn(&TokenTree) -> bool) -> bool {
    tokens.into_token_stream().into_iter().any(|token| match &token {
        TokenTree::Group(group) => any_token(group.stream(), test),
        _ => test(&token),
    })
}
