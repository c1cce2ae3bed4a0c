//! NumPy's `nan`, `inf`, `True` and `False`.
//!
//! A macro cannot tell whether the user has defined such a name, and one that it defined itself would hide theirs.
//! So it reads each name once, before the elements: if there is none, that is one error for all its uses.

use std::collections::HashSet;

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{format_ident, quote};

use super::parse::{Item, Row};
use crate::syntax::{any_token, local};

const NAMES: [&str; 4] = ["nan", "inf", "True", "False"];

/// Puts a variable in the place of each such name that is an element, and returns the statements that bind them.
pub fn bind(krate: &TokenTree, root: &mut Row) -> TokenStream {
    let (mut uses, mut in_expressions) = (Vec::new(), HashSet::new());
    find(root, &mut uses, &mut in_expressions);
    let (mut statements, mut bound) = (TokenStream::new(), Vec::new());
    // A larger expression may change the variable between two uses.
    for name in uses.into_iter().filter(|name| !in_expressions.contains(name.to_string().as_str())) {
        // Names from two macros are two variables. Spans have no `==`, but they print their macro.
        let key = format!("{name} {:?}", name.span().located_at(Span::call_site()));
        let position = bound.iter().position(|known| *known == key).unwrap_or(bound.len());
        let mut variable = local(&format!("name{position}"));
        if position == bound.len() {
            // rustc takes an unknown `nan` for a misspelling of `NAN`, and quotes the line that defines that.
            let similar = (*name == "nan" || *name == "inf").then(|| {
                let similar = format_ident!("{}", name.to_string().to_uppercase());
                quote!(use #krate::__private::literal::#similar;)
            });
            statements.extend(quote!(let #variable = { #similar #name };));
            bound.push(key);
        }
        variable.set_span(variable.span().located_at(name.span()));
        *name = variable;
    }
    statements
}

fn find<'a>(row: &'a mut Row, uses: &mut Vec<&'a mut Ident>, in_expressions: &mut HashSet<&'static str>) {
    for item in &mut row.items {
        let element = match item {
            Item::Row(inner) => {
                find(inner, uses, in_expressions);
                continue;
            }
            Item::Element(element) if element.constant.is_none() => element,
            Item::Element(_) => continue,
        };
        let is_bare = match &element.tokens[..] {
            [TokenTree::Ident(_)] => true,
            [TokenTree::Punct(sign), TokenTree::Ident(_)] => sign.as_char() == '-',
            _ => false,
        };
        if !is_bare {
            let has = |name| {
                any_token(element.stream(), &|token| matches!(token, TokenTree::Ident(x) if x == name))
            };
            in_expressions.extend(NAMES.into_iter().filter(|&name| has(name)));
        } else if let Some(TokenTree::Ident(name)) = element.tokens.last_mut()
            && NAMES.iter().any(|known| name == known)
        {
            uses.push(name);
        }
    }
}
