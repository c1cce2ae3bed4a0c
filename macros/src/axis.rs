//! One axis of `shape![..]` or `to![..]`.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::discouraged::Speculative;
use syn::parse::{Parse, ParseStream};
use syn::{Block, Expr, Lit, Token, Type};

use crate::syntax::{argument, static_axis};

const MAX_RANK: usize = 6;

pub struct Axis {
    pub kind: Kind,
    pub span: Span,
}

pub enum Kind {
    /// `384`
    Static(u128),
    /// `{N}`
    Constant(Block),
    /// `Batch = n`
    Sized(Box<Type>, Box<Expr>),
    /// `Batch`, `Dyn` or `R`. A macro cannot look names up, so a capital letter is what marks a type.
    Type(Box<Type>),
    /// `_`
    Inferred,
    /// Any other expression.
    Value(Box<Expr>),
}

/// Parses a `T` if it is the whole of an axis.
fn whole<T: Parse>(input: ParseStream<'_>) -> Option<T> {
    let ahead = input.fork();
    let parsed = ahead.parse().ok().filter(|_| ahead.is_empty() || ahead.peek(Token![,]))?;
    input.advance_to(&ahead);
    Some(parsed)
}

/// A type whose name begins with a capital letter.
struct TypeName(Type);

impl Parse for TypeName {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        fn is_name(ty: &Type) -> bool {
            match ty {
                Type::Group(group) => is_name(&group.elem),
                Type::Path(path) => path
                    .path
                    .segments
                    .last()
                    .is_some_and(|last| last.ident.to_string().starts_with(char::is_uppercase)),
                _ => false,
            }
        }
        // Another macro's `$a` may only begin as a type does: `N * 2`.
        if let Some((fragment, ..)) = input.cursor().group(Delimiter::None) {
            syn::parse2::<Type>(fragment.token_stream())?;
        }
        let ty = input.parse()?;
        if is_name(&ty) { Ok(Self(ty)) } else { Err(input.error("expected an axis")) }
    }
}

impl Parse for Axis {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let span = input.span();
        let ahead = input.fork();
        let kind = if let Some(literal) = whole::<Lit>(input) {
            let len = if let Lit::Int(int) = &literal { int.base10_parse::<u64>().ok() } else { None };
            let message = "a length is a whole number from 0 up; in a reshape, write `_` for NumPy's -1";
            Kind::Static(len.ok_or_else(|| syn::Error::new_spanned(literal, message))?.into())
        } else if let Some(block) = whole(input) {
            Kind::Constant(block)
        } else if whole::<Token![_]>(input).is_some() {
            Kind::Inferred
        } else if let Some(TypeName(name)) = whole(input) {
            Kind::Type(Box::new(name))
        } else if let Ok(name) = ahead.parse::<Type>()
            && ahead.parse::<Token![=]>().is_ok()
        {
            input.advance_to(&ahead);
            Kind::Sized(Box::new(name), input.parse()?)
        } else {
            Kind::Value(input.parse()?)
        };
        Ok(Self { kind, span })
    }
}

pub fn parse_all(input: ParseStream<'_>) -> syn::Result<Vec<Axis>> {
    let axes: Vec<_> = input.parse_terminated(Axis::parse, Token![,])?.into_iter().collect();
    match axes.get(MAX_RANK) {
        Some(extra) => Err(syn::Error::new(
            extra.span,
            format!("a shape holds up to {MAX_RANK} axes, but this one has {}; use `DynShape`", axes.len()),
        )),
        None => Ok(axes),
    }
}

impl Axis {
    /// A macro cannot tell whether it stands for a type or a value, so the static kinds expand to both at once.
    pub fn expand(&self, krate: &TokenTree) -> TokenStream {
        match &self.kind {
            Kind::Static(len) => static_axis(krate, *len),
            Kind::Constant(block) => {
                let block = argument(block);
                quote!(#krate::Len::<#block>)
            }
            Kind::Sized(name, len) => {
                let len = argument(len);
                quote!(#krate::Length::<#name>::of(#len))
            }
            Kind::Type(name) => name.to_token_stream(),
            Kind::Inferred => Token![_](self.span).to_token_stream(),
            Kind::Value(value) => argument(value),
        }
    }
}
