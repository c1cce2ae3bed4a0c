//! `s![..]`: the cuts as values, and a closure that works out the result's shape type.

use proc_macro2::{Literal, TokenStream, TokenTree};
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::{Expr, ExprLit, ExprRange, ExprUnary, Lit, RangeLimits, Token, UnOp};

use crate::syntax::{argument, local, refuse_cfg, static_axis, unwrapped};

struct Entry {
    cut: Expr,
    step: Option<Expr>,
}

impl Parse for Entry {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        refuse_cfg(input)?;
        let cut = input.parse()?;
        let step = input.parse::<Option<Token![;]>>()?.map(|_| input.parse()).transpose()?;
        Ok(Self { cut, step })
    }
}

/// What the macro can tell of the axis that an entry leaves.
enum Outcome<'a> {
    Whole,
    Dropped,
    Static(u128),
    /// `..{N}`
    Constant(&'a Expr),
    /// The steps in the axis's length less `cut`.
    Less {
        cut: u128,
        step: u128,
    },
    /// The steps in `total` less the axis's length.
    TakenFrom {
        total: u128,
        step: u128,
    },
    RunTime,
    /// An index or a range, as its type will tell.
    Either,
}

/// The axis must be at least `len` long, because of the position `at`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Need {
    len: u128,
    at: i128,
}

fn literal(expr: &Expr) -> Option<i128> {
    match unwrapped(expr) {
        Expr::Lit(ExprLit { lit: Lit::Int(int), .. }) => int.base10_parse::<u64>().ok().map(i128::from),
        Expr::Unary(ExprUnary { op: UnOp::Neg(_), expr, .. }) => literal(expr).map(|value| -value),
        _ => None,
    }
}

fn index_need(at: i128) -> Need {
    Need { len: if at < 0 { at.unsigned_abs() } else { at.unsigned_abs() + 1 }, at }
}

/// A literal bound, as a distance from one end of the axis.
#[derive(Clone, Copy)]
enum Edge {
    Front(u128),
    Back(u128),
}

/// Reads a bound that may be absent (giving `open`), or not a literal (giving `None`).
fn edge(bound: Option<&Expr>, open: Edge, inclusive: bool) -> Option<(Edge, Need)> {
    let Some(bound) = bound else { return Some((open, Need { len: 0, at: 0 })) };
    let at = literal(bound)?;
    let (distance, past) = (at.unsigned_abs(), u128::from(inclusive));
    let edge = if at < 0 { Edge::Back(distance - past) } else { Edge::Front(distance + past) };
    Some((edge, if inclusive { index_need(at) } else { Need { len: distance, at } }))
}

fn check_range(range: &ExprRange, step: Option<u128>) -> syn::Result<(Outcome<'_>, Option<Need>)> {
    let inclusive = matches!(range.limits, RangeLimits::Closed(_));
    let start = edge(range.start.as_deref(), Edge::Front(0), false);
    let end = edge(range.end.as_deref(), Edge::Back(0), inclusive);
    let mut need = [start, end].into_iter().flatten().map(|(_, need)| need).max();
    let outcome = match (start.map(|(edge, _)| edge), end.map(|(edge, _)| edge), step) {
        (Some(Edge::Front(low)), Some(Edge::Front(high)), _)
        | (Some(Edge::Back(high)), Some(Edge::Back(low)), _) => {
            let len = high.checked_sub(low);
            let len = len.ok_or_else(|| {
                syn::Error::new_spanned(range, "this range starts after its end; `flip` reverses an axis")
            })?;
            step.map_or(Outcome::RunTime, |step| Outcome::Static(len.div_ceil(step)))
        }
        (_, _, Some(1)) if range.start.is_none() && range.end.is_none() => Outcome::Whole,
        (Some(Edge::Front(front)), Some(Edge::Back(back)), Some(step)) => {
            need = need.map(|need| Need { len: need.len.max(front + back), ..need });
            Outcome::Less { cut: front + back, step }
        }
        (Some(Edge::Back(back)), Some(Edge::Front(front)), Some(step)) => {
            Outcome::TakenFrom { total: back + front, step }
        }
        (Some(Edge::Front(0)), None, Some(1)) if !inclusive => match range.end.as_deref().map(unwrapped) {
            Some(block @ Expr::Block(_)) => Outcome::Constant(block),
            _ => Outcome::RunTime,
        },
        _ => Outcome::RunTime,
    };
    Ok((outcome, need.filter(|need| need.len > 0)))
}

impl Entry {
    fn check(&self) -> syn::Result<(Outcome<'_>, Option<Need>)> {
        let step = self.step.as_ref().map_or(Some(1), literal);
        if step.is_some_and(|step| step <= 0) {
            return Err(syn::Error::new_spanned(
                &self.step,
                "a step must be positive; `flip` reverses an axis",
            ));
        }
        match (unwrapped(&self.cut), literal(&self.cut), &self.step) {
            (Expr::Range(range), ..) => check_range(range, step.map(i128::unsigned_abs)),
            (_, Some(_), Some(step)) => Err(syn::Error::new_spanned(step, "an index takes no step")),
            (_, Some(index), None) => Ok((Outcome::Dropped, Some(index_need(index)))),
            (_, None, Some(_)) => Ok((Outcome::RunTime, None)),
            (_, None, None) => Ok((Outcome::Either, None)),
        }
    }

    fn is_literal(&self) -> bool {
        let bounds = match unwrapped(&self.cut) {
            Expr::Range(range) => [range.start.as_deref(), range.end.as_deref()],
            index => [Some(index), None],
        };
        bounds.into_iter().flatten().chain(&self.step).all(|expr| literal(expr).is_some())
    }

    /// The entry as a `Cut`. Each bound is widened alone, so that `i..-1` may mix integer types.
    fn value(&self, private: &TokenStream) -> TokenStream {
        let widen = |expr: &Expr| match literal(expr) {
            Some(value) => quote!(#value),
            None => {
                let expr = argument(expr);
                quote!(#private::Position::widen(#expr))
            }
        };
        let step = self.step.as_ref().map_or(quote!(1), widen);
        let cut = &self.cut;
        let Expr::Range(range) = unwrapped(cut) else {
            return match literal(cut) {
                Some(index) => quote!(#private::Cut::Index(#index)),
                None => quote!(#private::CutRange::by(&(#cut), #step)),
            };
        };
        let start = match range.start.as_deref().map(widen) {
            Some(start) => quote!(::core::option::Option::Some(#start)),
            None => quote!(::core::option::Option::None),
        };
        let end = match (range.end.as_deref().map(widen), range.limits) {
            (Some(end), RangeLimits::HalfOpen(_)) => quote!(Excluded(#end)),
            (Some(end), RangeLimits::Closed(_)) => quote!(Included(#end)),
            (None, _) => quote!(Unbounded),
        };
        quote!(#private::Cut::Range { start: #start, end: ::core::ops::Bound::#end, step: #step })
    }
}

fn type_number(krate: &TokenTree, number: u128) -> TokenStream {
    if number == 0 {
        return quote!(#krate::__private::UTerm);
    }
    let (high, bit) = (type_number(krate, number / 2), if number % 2 == 1 { quote!(B1) } else { quote!(B0) });
    quote!(#krate::__private::UInt<#high, #krate::__private::#bit>)
}

pub fn expand(krate: &TokenTree, input: ParseStream<'_>) -> syn::Result<TokenStream> {
    let entries = input.parse_terminated(Entry::parse, Token![,])?;
    let private = quote!(#krate::__private);
    let (cursor, axis) = (local("cursor"), local("axis"));
    let number = |number| type_number(krate, number);
    let push = |dim: TokenStream| quote!(let #cursor = #cursor.push(#dim););
    let push_type = |dim: TokenStream| push(quote!(::core::marker::PhantomData::<#dim>));
    let (mut values, mut walk, mut cuts) = (TokenStream::new(), TokenStream::new(), Vec::new());
    for (position, entry) in entries.iter().enumerate() {
        let (outcome, need) = entry.check()?;
        let (cut, kept) = (local(&format!("cut{position}")), local(&format!("kept{position}")));
        // The cuts are evaluated outside the closure, where `?` and `return` mean what the user expects.
        // Literals stay inside, where the optimiser sees them at once.
        if entry.is_literal() {
            cuts.push(entry.value(&private));
        } else {
            values.extend(if let (Outcome::Either, either) = (&outcome, &entry.cut) {
                quote!(let (#cut, #kept) = #private::AnyCut::cut(&(#either));)
            } else {
                let value = entry.value(&private);
                quote!(let #cut = #value;)
            });
            cuts.push(quote!(#cut));
        }
        walk.extend(quote!(let (#axis, #cursor) = #cursor.enter::<#position, _, _>();));
        if let Some(Need { len, at }) = need {
            let (needed, at) = (number(len), Literal::i128_unsuffixed(at));
            walk.extend(quote!((&#cursor).check::<#position, #at>(#axis.__reaches::<#needed, #len, #at>());));
        }
        walk.extend(match outcome {
            Outcome::Whole => push(quote!(#axis.0)),
            Outcome::Dropped => TokenStream::new(),
            Outcome::Static(len) => push_type(static_axis(krate, len)),
            Outcome::Constant(block) => {
                let block = argument(block);
                push_type(quote!(#krate::Len<#block>))
            }
            Outcome::Less { cut, step } => {
                let (cut, step) = (number(cut), number(step));
                push(quote!(#axis.__less::<#cut, #step>()))
            }
            Outcome::TakenFrom { total, step } => {
                let (total, step) = (number(total), number(step));
                push(quote!(#axis.__taken_from::<#total, #step>()))
            }
            Outcome::RunTime => push_type(quote!(#krate::Dyn)),
            Outcome::Either => quote!(let #cursor = #cursor.push_all(#kept);),
        });
    }
    Ok(quote!({
        #values
        move |#cursor: #private::Cursor<_, (), _>| {
            use #private::MeasureLater as _;
            #walk
            #cursor.finish(&[#(#cuts),*])
        }
    }))
}
