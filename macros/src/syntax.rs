//! What the macros' parsers and expansions share.

use proc_macro2::{Literal, Span, TokenStream, TokenTree};
use quote::quote;
use syn::parse::{ParseStream, Parser};
use syn::{Expr, Ident};

/// Runs a macro on the tokens that follow `$crate`. A failure expands to that one error and nothing else.
pub fn run(
    input: proc_macro::TokenStream,
    expand: fn(&TokenTree, ParseStream<'_>) -> syn::Result<TokenStream>,
) -> proc_macro::TokenStream {
    let parser = |input: ParseStream<'_>| expand(&input.parse()?, input);
    report(parser.parse(input))
}

pub fn report(expansion: syn::Result<TokenStream>) -> proc_macro::TokenStream {
    expansion.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// A variable that the user's tokens cannot see.
pub fn local(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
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
