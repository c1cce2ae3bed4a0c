//! Emits a call to one of the constructors in `tenshape`'s `tensor::literal` module.

use std::cmp::Reverse;

use proc_macro2::{Delimiter, Group, Ident, Literal, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};

use super::constant::{Constant, Float, Value};
use super::dtype::{DType, Kind};
use super::parse::Element;
use super::shape::{Comparison, Flat, Length};
use super::split::in_table;
use super::tokens::{double, listed, packed};
use super::typing::{Typing, constants, misfit};
use crate::syntax::{argument, local};

/// With more expressions than this, none may be a tensor. Telling tensors from plain values takes the compiler quadratic time.
const MAX_SORTED: usize = 256;

/// `statements` go before the rest.
pub fn expand(
    krate: &TokenTree,
    mut statements: TokenStream,
    flat: &Flat<'_>,
    typing: &Typing<'_>,
) -> TokenStream {
    let expansion = Expansion { krate, flat };
    statements.extend(expansion.length_checks());
    let (ty, dtype) = match *typing {
        Typing::Inferred => (quote!(_), None),
        Typing::Known { dtype, prefix } => {
            (prefix.map_or_else(|| expansion.path_of(dtype), ToTokens::to_token_stream), Some(dtype))
        }
        Typing::Opaque { prefix, suffix, ref misfits } => {
            let ty = prefix.to_token_stream();
            statements.extend(suffix.map(|(dtype, element)| expansion.suffix_check(&ty, dtype, element)));
            statements
                .extend(misfits.iter().map(|&(dtype, element)| expansion.range_check(&ty, dtype, element)));
            (ty, None)
        }
    };
    let call = expansion.build(&ty, dtype, typing);
    if statements.is_empty() { call } else { quote!({ #statements #call }) }
}

struct Expansion<'a> {
    krate: &'a TokenTree,
    flat: &'a Flat<'a>,
}

impl Expansion<'_> {
    /// The path of the support module, and a span for code that errors should blame on `place`. The span
    /// is still the macro's, so lints leave the code alone.
    fn support_at(&self, place: Span) -> (TokenStream, Span) {
        let span = self.krate.span().located_at(place);
        let mut krate = self.krate.clone();
        krate.set_span(span);
        (quote_spanned!(span=> #krate::__private::literal), span)
    }

    fn path_of(&self, dtype: DType) -> TokenStream {
        let (krate, part) = (self.krate, Ident::new(dtype.part().name(), Span::call_site()));
        match dtype {
            DType::F16 | DType::BF16 => quote!(#krate::#part),
            DType::C64 | DType::C128 => quote!(#krate::Complex<::core::primitive::#part>),
            DType::String => quote!(#krate::__private::literal::String),
            _ => quote!(::core::primitive::#part),
        }
    }

    /// The shape type, and the list of repeats.
    fn layout(&self) -> (TokenStream, TokenStream) {
        let krate = self.krate;
        let dims = self.flat.dims.iter().map(|&length| match length {
            Length::Known(1) => quote!(#krate::One),
            _ => quote!(#krate::Len<#length>),
        });
        let repeats = self.flat.repeats.iter().map(|(written, axis)| quote!((#written, #axis)));
        (quote!((#(#dims,)*)), quote!(&[#(#repeats),*]))
    }

    /// Elements of the type `ty`, which is `dtype` if the macro can tell. Those outside the table are evaluated in
    /// order, into an array.
    fn build(&self, ty: &TokenStream, dtype: Option<DType>, typing: &Typing<'_>) -> TokenStream {
        let (mut tabled, mut values, mut positions) = (Vec::new(), Vec::new(), Vec::new());
        let marks = in_table(&self.flat.elements, typing);
        let expressions = self.flat.elements.iter().filter(|element| element.constant.is_none()).count();
        for (position, (&element, is_tabled)) in self.flat.elements.iter().zip(marks).enumerate() {
            if is_tabled {
                tabled.push(element);
                continue;
            }
            positions.extend((position as u64).to_le_bytes());
            values.push(match (&element.constant, typing) {
                (None, _) if expressions > MAX_SORTED => element.stream(),
                (None, _) => self.expression(element, position),
                (Some(constant), Typing::Inferred) => self.inferred(element, constant),
                (Some(_), _) => {
                    let (support, span) = self.support_at(element.span());
                    let table = self.table(dtype, &[element]);
                    quote_spanned!(span=> #support::only::<#ty>(#table))
                }
            });
        }
        let (krate, (shape, repeats)) = (self.krate, self.layout());
        let support = quote!(#krate::__private::literal);
        let table = (!tabled.is_empty()).then(|| self.table(dtype, &tabled));
        if let (Some(table), []) = (&table, &values[..]) {
            return quote!(#support::from_table::<#ty, #shape>(#table, #repeats));
        }
        let mut elements = quote!(#support::values::<#ty, _, _>([#(#values),*]));
        if let Some(table) = table {
            let positions = Literal::byte_string(&positions);
            elements = quote!(#support::Values::among(#elements, #table, #positions));
        }
        let (parts, all) = (local("parts"), local("all"));
        quote!({
            let mut #parts = #support::Parts::NEW;
            let #all = #elements;
            #parts.__build::<_, #shape>(#all, #repeats)
        })
    }

    /// An element that is not a constant, as a value of the dtype. It may be a tensor.
    fn expression(&self, element: &Element, position: usize) -> TokenStream {
        let (support, start) = self.support_at(element.tokens[0].span());
        let (expression, parts, end) =
            (argument(&element.stream()), local("parts"), self.support_at(element.span()).1);
        let item = quote_spanned!(start=> #support::Item::new(#expression));
        quote_spanned!(end=> #item.__value(&mut #parts, #position))
    }

    /// A constant among expressions: as it was written, if Rust has such a literal.
    fn inferred(&self, element: &Element, constant: &Constant) -> TokenStream {
        let (support, span) = self.support_at(element.span());
        match &constant.value {
            Value::String(text) => quote_spanned!(span=> #support::string(#text)),
            Value::Complex(..) => {
                let [re, im] = constant.value.parts().map(double);
                let part = constant.suffix.map_or_else(|| quote!(_), |dtype| self.path_of(dtype));
                let parts = quote!([#re, #im]);
                quote_spanned!(span=> #support::complex::<#part>(#parts))
            }
            _ => element.stream(),
        }
    }

    /// Constants as static data, in a wrapper that says how they become elements. One byte string costs the
    /// compiler next to nothing, however long it is.
    fn table(&self, dtype: Option<DType>, elements: &[&Element]) -> TokenStream {
        let (kind, widest) = (constants(elements).map(|(element, x)| (x.value.kind(), element)))
            .min_by_key(|&(kind, _)| Reverse(kind))
            .expect("a table has a constant");
        let (support, span) = self.support_at(widest.span());
        let values = || constants(elements).map(|(_, constant)| &constant.value);
        if let Some((dtype, size)) = dtype.zip(dtype.and_then(DType::primitive_size)) {
            let bytes = packed(dtype, size, values());
            return quote_spanned!(span=> #support::Packed::<#size>(#bytes));
        }
        let wrapper = match kind {
            Kind::Bool => quote_spanned!(span=> Bools),
            Kind::String => quote_spanned!(span=> Strings),
            Kind::Integer => quote_spanned!(span=> Integers),
            Kind::Float => quote_spanned!(span=> Floats),
            Kind::Complex => quote_spanned!(span=> Complexes),
        };
        let table = |float| {
            let list = listed(kind, values(), float);
            quote_spanned!(span=> #support::#wrapper(#list))
        };
        let doubles = table(|x| x.double);
        // Narrowing an `f64` now and then misses the `f32` that the same text gives.
        let narrows = |part: &Float| {
            part.single
                .zip(part.double)
                .is_none_or(|(single, double)| single.is_nan() || single == double as f32)
        };
        if kind < Kind::Float || values().all(|x| x.parts().iter().all(narrows)) {
            return doubles;
        }
        let singles = table(|x| x.single.map(f64::from));
        quote_spanned!(span=> #support::ByPrecision { singles: #singles, doubles: #doubles })
    }

    fn length_checks(&self) -> TokenStream {
        let checks = self.flat.comparisons.iter().map(|&Comparison { span, expected, found }| {
            let (support, span) = self.support_at(span);
            quote_spanned!(span=> #support::check_row::<#expected, #found, _>(#support::Row::<#found>);)
        });
        checks.collect()
    }

    fn suffix_check(&self, ty: &TokenStream, suffix: DType, element: &Element) -> TokenStream {
        let ((support, span), suffix) = (self.support_at(element.span()), self.path_of(suffix));
        quote_spanned!(span=> #support::check_suffix::<#ty>(#support::Suffix::<#suffix>::NEW);)
    }

    /// Fails if `ty` is `dtype`: in `cargo check` for an alias, and on instantiation for a parameter.
    fn range_check(&self, ty: &TokenStream, dtype: DType, element: &Element) -> TokenStream {
        let (support, span) = self.support_at(element.span());
        let (message, too_small) = (misfit(dtype, element), self.path_of(dtype));
        quote_spanned! {span=>
            #support::Differ::<#ty, #too_small>::NEW.__check();
            const { #support::assert_differ::<#ty, #too_small>(#message) };
        }
    }
}

impl ToTokens for Length<'_> {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        match *self {
            Self::Known(length) => Literal::usize_unsuffixed(length).to_tokens(tokens),
            Self::Opaque(count) => Group::new(Delimiter::Brace, argument(&count.stream())).to_tokens(tokens),
        }
    }
}
