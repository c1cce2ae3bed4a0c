//! `einsum!("ij,jk->ik", a, b)`.

use std::collections::HashMap;

use proc_macro2::{TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::{Expr, LitChar, Token};

use super::subscripts::{self, ELLIPSIS, Subscripts};
use super::typing::{Part, Typing};
use super::{pattern, refuse};

pub fn expand(krate: &TokenTree, input: ParseStream<'_>) -> syn::Result<TokenStream> {
    let (text, Subscripts { inputs, output }) = pattern(input, subscripts::parse)?;
    let mut operands: Vec<Expr> = Vec::new();
    while !input.is_empty() {
        input.parse::<Token![,]>()?;
        if !input.is_empty() {
            operands.push(input.parse()?);
        }
    }
    if operands.len() != inputs.len() {
        let (listed, given) = (inputs.len(), operands.len());
        return Err(refuse(&text, &format!("the number of inputs is {listed}, but the call gives {given}")));
    }

    let mut typing = Typing::new(krate, text.span());
    let (library, span) = (typing.library.clone(), typing.span);
    let (mut gathered, mut shapes) = (None, Vec::new());
    for operand in &operands {
        let span = span.located_at(operand.span());
        let (all, shape) = typing.bind_pair(match gathered {
            None => quote_spanned!(span=> #library::Operands::first(&(#operand))),
            Some(earlier) => quote_spanned!(span=> #earlier.and(&(#operand))),
        });
        gathered = Some(all);
        shapes.push(shape);
    }

    let mut known: HashMap<char, Part> = HashMap::new();
    for (term, shape) in inputs.iter().zip(&shapes) {
        for (label, part) in term.chars().zip(typing.parts(shape, term.len(), term.find(ELLIPSIS))) {
            let letter = LitChar::new(label, span);
            let merged = match (known.get(&label), part) {
                (Some(Part::Axis(earlier)), Part::Axis(axis)) => {
                    Part::Axis(typing.check(earlier, quote_spanned!(span=> .same::<#letter, _, _>(#axis))))
                }
                (Some(Part::Shape(earlier)), Part::Shape(rest)) => {
                    Part::Shape(typing.check(earlier, quote_spanned!(span=> .broadcast(#rest))))
                }
                (_, first) => first,
            };
            known.insert(label, merged);
        }
    }
    let result: Vec<Part> = output.chars().map(|label| known[&label].clone()).collect();
    let subscripts = quote!(&#library::Subscripts { text: #text, inputs: &[#(#inputs),*], output: #output });
    Ok(typing.finish(&result, |shape| quote_spanned!(span=> #gathered.einsum(#subscripts, #shape))))
}
