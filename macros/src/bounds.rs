//! Makes the bounds of a generated method appear to be written at its name.
//!
//! When a bound fails, rustc quotes it, and then every macro that it came through. This leaves one quoted line.

use proc_macro::{Delimiter, Group, Span, TokenStream, TokenTree};

/// `arguments` are a token written outside any macro, and the method's name.
pub fn relocate(arguments: TokenStream, method: TokenStream) -> TokenStream {
    let spans: Vec<Span> = arguments.into_iter().map(|token| token.span()).collect();
    let span = spans[0].located_at(spans[1]);
    let mut in_bounds = false;
    let relocated = method.into_iter().map(|token| {
        match &token {
            TokenTree::Ident(word) if word.to_string() == "where" => in_bounds = true,
            TokenTree::Group(body) if body.delimiter() == Delimiter::Brace => in_bounds = false,
            _ => {}
        }
        if in_bounds { with_span(token, span) } else { token }
    });
    relocated.collect()
}

fn with_span(mut token: TokenTree, span: Span) -> TokenTree {
    if let TokenTree::Group(group) = &token {
        let inner = group.stream().into_iter().map(|token| with_span(token, span));
        token = Group::new(group.delimiter(), inner.collect()).into();
    }
    token.set_span(span);
    token
}
