//! Writes the calls on markers that check a pattern against its operands' types. `shape/notation` in
//! `tenshape` defines them.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};

/// A list of `let` statements, each of which names a marker.
pub struct Typing {
    /// The path of what the expansion calls.
    pub library: TokenStream,
    /// On the user's pattern, so that errors point there, but hidden from the user's names.
    pub span: Span,
    pub statements: TokenStream,
    count: usize,
    last_check: Option<Ident>,
}

/// A marker for one axis, or for a shape.
#[derive(Clone)]
pub enum Part {
    Axis(Ident),
    Shape(Ident),
}

impl Typing {
    pub fn new(krate: &TokenTree, pattern: Span) -> Self {
        let (library, span) = (quote!(#krate::__private::notation), Span::mixed_site().located_at(pattern));
        Self { library, span, statements: TokenStream::new(), count: 0, last_check: None }
    }

    pub fn variable(&mut self) -> Ident {
        self.count += 1;
        Ident::new(&format!("__step{}", self.count), self.span)
    }

    pub fn bind(&mut self, value: TokenStream) -> Ident {
        let name = self.variable();
        self.statements.extend(quote_spanned!(self.span=> let #name = #value;));
        name
    }

    pub fn bind_pair(&mut self, value: TokenStream) -> (Ident, Ident) {
        let (first, second) = (self.variable(), self.variable());
        self.statements.extend(quote_spanned!(self.span=> let (#first, #second) = #value;));
        (first, second)
    }

    /// Makes calls that may not compile. They wait for the previous check, so only the first fault is reported.
    pub fn check(&mut self, subject: &Ident, calls: TokenStream) -> Ident {
        let wait = self.last_check.take().map(|last| quote_spanned!(self.span=> .after(#last)));
        let checked = self.bind(quote_spanned!(self.span=> #subject #wait #calls));
        self.last_check.insert(checked).clone()
    }

    /// Takes a shape apart into `len` parts, of which the one at `ellipsis` is all the axes between the others.
    pub fn parts(&mut self, shape: &Ident, len: usize, ellipsis: Option<usize>) -> Vec<Part> {
        let (span, front) = (self.span, ellipsis.unwrap_or(len));
        let listed = len - usize::from(ellipsis.is_some());
        let rank = syn::LitInt::new(&listed.to_string(), span);
        let mut rest = match ellipsis {
            None => self.check(shape, quote_spanned!(span=> .with_rank::<#rank, _>())),
            Some(_) if listed == 0 => shape.clone(),
            Some(_) => self.check(shape, quote_spanned!(span=> .with_least_rank::<#rank, _>())),
        };
        let mut parts = Vec::new();
        for position in 0..listed {
            let (axis, others) = self.bind_pair(if position < front {
                quote_spanned!(span=> #rest.split_first())
            } else {
                quote_spanned!(span=> #rest.split_last())
            });
            parts.insert(position.min(front), Part::Axis(axis));
            rest = others;
        }
        if ellipsis.is_some() {
            parts.insert(front, Part::Shape(rest));
        }
        parts
    }

    /// The shape that has these parts.
    pub fn shape(&mut self, parts: &[Part]) -> Ident {
        let library = &self.library;
        let (start, parts) = match parts {
            [Part::Shape(shape), parts @ ..] => (quote!(#shape), parts),
            _ => (quote!(#library::NO_AXES), parts),
        };
        let calls = parts.iter().map(|part| match part {
            Part::Axis(axis) => quote_spanned!(self.span=> .push(#axis)),
            Part::Shape(shape) => quote_spanned!(self.span=> .extend(#shape)),
        });
        self.bind(quote!(#start #(#calls)*))
    }

    /// The whole expansion. The result's shape waits for every check, so that no use of it is a second error.
    pub fn finish(mut self, parts: &[Part], run: impl FnOnce(Ident) -> TokenStream) -> TokenStream {
        let shape = self.shape(parts);
        let run = run(self.check(&shape, TokenStream::new()));
        let statements = self.statements;
        quote!({ #statements #run })
    }
}
