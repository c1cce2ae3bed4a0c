//! `rearrange!("b s (h d) -> b h s d", x, h = 12)`.

use std::collections::HashMap;

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::{Expr, LitStr, Token};

use super::groups::{self, ELLIPSIS, Item, Sides, names};
use super::typing::{Part, Typing};
use super::{pattern, refuse};
use crate::axis::{Axis, Kind};

/// The marker of each name whose axis has been worked out.
type Known = HashMap<String, Part>;

/// Parses each `, name = length`.
fn parse_lengths(input: ParseStream<'_>, sides: &Sides) -> syn::Result<Vec<(String, Axis)>> {
    let mut lengths: Vec<(String, Axis)> = Vec::new();
    while !input.is_empty() {
        input.parse::<Token![,]>()?;
        if input.is_empty() {
            break;
        }
        if !(input.peek(Ident::peek_any) && input.peek2(Token![=])) {
            return Err(input.error("expected the length of an axis, such as `h = 12`"));
        }
        let (ident, _, length) =
            (Ident::parse_any(input)?, input.parse::<Token![=]>()?, input.parse::<Axis>()?);
        let name = ident.unraw().to_string();
        let fault = if !names(&sides.input).contains(&name.as_str()) {
            format!("the pattern has no axis `{name}`")
        } else if lengths.iter().any(|(earlier, _)| *earlier == name) {
            format!("the length of `{name}` is given twice")
        } else if matches!(length.kind, Kind::Inferred) {
            format!("to have the length of `{name}` worked out, leave it out")
        } else {
            lengths.push((name, length));
            continue;
        };
        return Err(syn::Error::new(ident.span(), fault));
    }
    Ok(lengths)
}

/// Checks that the given lengths settle those of every group on the left.
fn check_lengths(text: &LitStr, input: &[Item], lengths: &[(String, Axis)]) -> syn::Result<()> {
    let given = |name: &String| lengths.iter().find(|(given, _)| given == name).map(|(_, axis)| &axis.kind);
    for item in input {
        let Item::Group(group) = item else { continue };
        let has_zero = group.iter().any(|name| matches!(given(name), Some(Kind::Static(0))));
        let fault = match group.iter().filter(|name| given(name).is_none()).collect::<Vec<_>>()[..] {
            [a, b, ..] => format!("`{a}` and `{b}` share an axis, so one needs a length, such as `{a} = 2`"),
            [name] if has_zero => format!("`{name}` shares an axis with a length of 0, so it needs one too"),
            _ => continue,
        };
        return Err(refuse(text, &fault));
    }
    Ok(())
}

/// Checks `axis` against the lengths given for its factors, and works out the one that has none.
fn split(typing: &mut Typing, axis: Ident, group: &[String], known: &mut Known) {
    let (library, span) = (typing.library.clone(), typing.span);
    let mut given: Vec<Part> = group.iter().filter_map(|name| known.get(name).cloned()).collect();
    if group.is_empty() {
        given.push(Part::Axis(typing.bind(quote!(#library::UNIT_AXIS))));
    }
    if let Some(name) = group.iter().find(|name| !known.contains_key(*name)) {
        let left = if given.is_empty() {
            axis
        } else {
            let given = typing.shape(&given);
            typing.check(&axis, quote_spanned!(span=> .with(#given).__divide().without_remainder()))
        };
        known.insert(name.clone(), Part::Axis(left));
        return;
    }
    let factors = typing.shape(&given);
    let axis = typing.check(&axis, quote_spanned!(span=> .with(#factors).__compare().equal()));
    if let ([name], [Part::Axis(length)]) = (group, &given[..]) {
        let axis = typing.bind(quote_spanned!(span=> #axis.with(#length).__refine()));
        known.insert(name.clone(), Part::Axis(axis));
    }
}

fn merge(typing: &mut Typing, item: &Item, known: &Known) -> Part {
    let Item::Group(group) = item else { return known[ELLIPSIS].clone() };
    match &group.iter().map(|name| known[name].clone()).collect::<Vec<_>>()[..] {
        [axis @ Part::Axis(_)] => axis.clone(),
        factors => {
            let factors = typing.shape(factors);
            Part::Axis(typing.bind(quote_spanned!(typing.span=> #factors.factors().__product())))
        }
    }
}

fn as_data(library: &TokenStream, side: &[Item]) -> TokenStream {
    let items = side.iter().map(|item| match item {
        Item::Rest => quote!(#library::Item::Rest),
        Item::Group(names) => quote!(#library::Item::Group(&[#(#names),*])),
    });
    quote!(&[#(#items),*])
}

pub fn expand(krate: &TokenTree, input: ParseStream<'_>) -> syn::Result<TokenStream> {
    let (text, sides) = pattern(input, groups::parse)?;
    if input.parse::<Token![,]>().is_err() || input.is_empty() {
        return Err(syn::Error::new(text.span(), "expected a comma and a tensor after the pattern"));
    }
    let operand: Expr = input.parse()?;
    let lengths = parse_lengths(input, &sides)?;
    check_lengths(&text, &sides.input, &lengths)?;

    let mut typing = Typing::new(krate, text.span());
    let (library, span) = (typing.library.clone(), typing.span);
    let at_operand = span.located_at(operand.span());
    let (source, shape) = typing.bind_pair(quote_spanned!(at_operand=> #library::Subject::new(&(#operand))));
    let (mut known, mut given) = (Known::new(), Vec::new());
    for (name, length) in &lengths {
        let length = length.expand(krate);
        let (len, axis) = typing.bind_pair(quote_spanned!(span=> #library::given(#length)));
        known.insert(name.clone(), Part::Axis(axis));
        given.push(quote!((#name, #len)));
    }
    typing.statements.extend(quote!(use #library::Uncomputed as _;));

    let ellipsis = sides.input.iter().position(|item| *item == Item::Rest);
    for (item, part) in sides.input.iter().zip(typing.parts(&shape, sides.input.len(), ellipsis)) {
        match (item, part) {
            (Item::Group(group), Part::Axis(axis)) => split(&mut typing, axis, group, &mut known),
            (_, rest) => drop(known.insert(ELLIPSIS.to_owned(), rest)),
        }
    }
    let result: Vec<Part> = sides.output.iter().map(|item| merge(&mut typing, item, &known)).collect();
    let [input, output] = [&sides.input, &sides.output].map(|side| as_data(&library, side));
    let sides = quote!(&#library::Sides { text: #text, input: #input, output: #output });
    Ok(typing
        .finish(&result, |shape| quote_spanned!(span=> #source.rearrange(#sides, &[#(#given),*], #shape))))
}
