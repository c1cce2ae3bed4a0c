//! `s![..]`: the cuts as values, and a closure that works out the result's shape type.

use proc_macro2::{Literal, TokenStream, TokenTree};
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::{Expr, ExprLit, ExprRange, ExprUnary, Lit, RangeLimits, Token, UnOp};

use crate::syntax::{argument, local, refuse_cfg, static_axis, unwrapped};

enum Entry {
    Cut(Box<Cut>),
    /// `None`
    NewAxis,
    /// `...`
    Ellipsis(Token![...]),
}

/// An index or a range, which takes up one axis of the source.
struct Cut {
    positions: Expr,
    step: Option<Expr>,
}

impl Parse for Entry {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        refuse_cfg(input)?;
        if let Some(dots) = input.parse()? {
            return Ok(Self::Ellipsis(dots));
        }
        let positions = input.parse()?;
        let step = input.parse::<Option<Token![;]>>()?.map(|_| input.parse()).transpose()?;
        match (unwrapped(&positions), &step) {
            (Expr::Path(name), None) if name.path.is_ident("None") => Ok(Self::NewAxis),
            (Expr::Path(name), Some(step)) if name.path.is_ident("None") => {
                Err(syn::Error::new_spanned(step, "a new axis takes no step"))
            }
            (Expr::Array(list), _) => Err(syn::Error::new_spanned(
                list,
                "`s![..]` takes no list of indices; pick those positions with `take(axis, indices)`",
            )),
            _ => Ok(Self::Cut(Box::new(Cut { positions, step }))),
        }
    }
}

/// The number of cuts that count from the first axis: those before the `...`, if there is one.
fn count_leading(entries: &[Entry]) -> syn::Result<usize> {
    let mut ellipses = entries.iter().enumerate().filter_map(|(place, entry)| match entry {
        Entry::Ellipsis(dots) => Some((place, dots)),
        _ => None,
    });
    let end = ellipses.next().map_or(entries.len(), |(place, _)| place);
    match ellipses.next() {
        Some((_, dots)) => {
            Err(syn::Error::new_spanned(dots, "`...` may appear only once; `..` is one whole axis"))
        }
        None => Ok(count_cuts(&entries[..end])),
    }
}

fn count_cuts(entries: &[Entry]) -> usize {
    entries.iter().filter(|entry| matches!(entry, Entry::Cut(_))).count()
}

/// What the macro can tell of the axis that a cut leaves.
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
                syn::Error::new_spanned(range, "this range starts after its end; to go backwards, write it forwards with a step of `;-1`")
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

impl Cut {
    fn check(&self) -> syn::Result<(Outcome<'_>, Option<Need>)> {
        let step = self.step.as_ref().map_or(Some(1), literal);
        if step == Some(0) {
            return Err(syn::Error::new_spanned(&self.step, "a step cannot be zero"));
        }
        match (unwrapped(&self.positions), literal(&self.positions), &self.step) {
            (Expr::Range(range), ..) => check_range(range, step.map(i128::unsigned_abs)),
            (_, Some(_), Some(step)) => Err(syn::Error::new_spanned(step, "an index takes no step")),
            (_, Some(index), None) => Ok((Outcome::Dropped, Some(index_need(index)))),
            (_, None, Some(_)) => Ok((Outcome::RunTime, None)),
            (_, None, None) => Ok((Outcome::Either, None)),
        }
    }

    fn is_literal(&self) -> bool {
        let bounds = match unwrapped(&self.positions) {
            Expr::Range(range) => [range.start.as_deref(), range.end.as_deref()],
            index => [Some(index), None],
        };
        bounds.into_iter().flatten().chain(&self.step).all(|expr| literal(expr).is_some())
    }

    /// The library's `Cut`. Each bound is widened alone, so that `i..-1` may mix integer types.
    fn value(&self, private: &TokenStream) -> TokenStream {
        let widen = |expr: &Expr| match literal(expr) {
            Some(value) => quote!(#value),
            None => {
                let expr = argument(expr);
                quote!(#private::Position::widen(#expr))
            }
        };
        let step = self.step.as_ref().map_or(quote!(1), widen);
        let cut = &self.positions;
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

/// The parts of the closure, as the entries add to them.
struct Expansion<'a> {
    krate: &'a TokenTree,
    private: TokenStream,
    /// The statements before the closure.
    values: TokenStream,
    /// The statements that move the cursor.
    walk: TokenStream,
    cuts: Vec<TokenStream>,
}

impl Expansion<'_> {
    fn advance(&mut self, call: TokenStream) {
        let cursor = local("cursor");
        self.walk.extend(quote!(let #cursor = #cursor.#call;));
    }

    fn push_axis(&mut self, dim: TokenStream) {
        self.advance(quote!(push(::core::marker::PhantomData::<#dim>)));
    }

    /// Adds the cut of the axis at `position`, which is negative after a `...`.
    fn add_cut(&mut self, cut: &Cut, position: isize) -> syn::Result<()> {
        let (outcome, need) = cut.check()?;
        let (krate, private, count) = (self.krate, &self.private, self.cuts.len());
        let (value, kept) = (local(&format!("cut{count}")), local(&format!("kept{count}")));
        // The cuts are evaluated outside the closure, where `?` and `return` mean what the user expects.
        // Literals stay inside, where the optimiser sees them at once.
        if cut.is_literal() {
            self.cuts.push(cut.value(private));
        } else {
            self.values.extend(if let (Outcome::Either, either) = (&outcome, &cut.positions) {
                quote!(let (#value, #kept) = #private::index_or_range(&(#either));)
            } else {
                let expr = cut.value(private);
                quote!(let #value = #expr;)
            });
            self.cuts.push(quote!(#value));
        }

        let (cursor, axis, position) = (local("cursor"), local("axis"), Literal::isize_unsuffixed(position));
        let number = |number| type_number(krate, number);
        self.walk.extend(quote!(let (#axis, #cursor) = #cursor.enter::<#position, _, _>();));
        if let Some(Need { len, at }) = need {
            let (needed, at) = (number(len), Literal::i128_unsuffixed(at));
            self.walk
                .extend(quote!((&#cursor).check::<#position, #at>(#axis.__reaches::<#needed, #len, #at>());));
        }
        match outcome {
            Outcome::Whole => self.advance(quote!(push(#axis.0))),
            Outcome::Dropped => {}
            Outcome::Static(len) => self.push_axis(static_axis(krate, len)),
            Outcome::Constant(block) => {
                let block = argument(block);
                self.push_axis(quote!(#krate::Len<#block>));
            }
            Outcome::Less { cut, step } => {
                let (cut, step) = (number(cut), number(step));
                self.advance(quote!(push(#axis.__less::<#cut, #step>())));
            }
            Outcome::TakenFrom { total, step } => {
                let (total, step) = (number(total), number(step));
                self.advance(quote!(push(#axis.__taken_from::<#total, #step>())));
            }
            Outcome::RunTime => self.push_axis(quote!(#krate::Dyn)),
            Outcome::Either => self.advance(quote!(push_all(#kept))),
        }
        Ok(())
    }
}

pub fn expand(krate: &TokenTree, input: ParseStream<'_>) -> syn::Result<TokenStream> {
    let entries: Vec<Entry> = input.parse_terminated(Entry::parse, Token![,])?.into_iter().collect();
    let (leading, total) = (count_leading(&entries)?, count_cuts(&entries));
    let (values, walk) = (TokenStream::new(), TokenStream::new());
    let mut expansion =
        Expansion { krate, private: quote!(#krate::__private), values, walk, cuts: Vec::new() };
    let (mut new_axes, mut is_trailing) = (Vec::new(), false);
    for entry in &entries {
        let position = expansion.cuts.len() as isize - if is_trailing { total as isize } else { 0 };
        match entry {
            Entry::Cut(cut) => expansion.add_cut(cut, position)?,
            Entry::NewAxis => {
                new_axes.push(position - isize::from(is_trailing));
                expansion.push_axis(static_axis(krate, 1));
            }
            Entry::Ellipsis(_) => {
                is_trailing = true;
                expansion.advance(match total - leading {
                    0 => quote!(keep_rest()),
                    trailing => quote!(keep_all_but::<#trailing, #total, _, _>()),
                });
            }
        }
    }
    let (Expansion { private, values, walk, cuts, .. }, cursor) = (expansion, local("cursor"));
    Ok(quote!({
        #values
        move |#cursor: #private::Cursor<_, (), _>| {
            use #private::MeasureLater as _;
            #walk
            #cursor.finish(&[#(#cuts),*], #private::Placement { leading: #leading, new_axes: &[#(#new_axes),*] })
        }
    }))
}
