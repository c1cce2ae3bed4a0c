//! The grammar of `tensor!`: an optional dtype, then rows within rows.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::buffer::Cursor;
use syn::parse::{Parse, ParseStream};
use syn::{Error, Expr, Lifetime, Lit, Result, Token, Type, bracketed};

use super::constant::Constant;
use super::pasted::{self, NO_COMMA, ends_item};
use crate::syntax::refuse_cfg;

pub struct Literal {
    pub prefix: Option<Type>,
    pub root: Row,
}

/// `[a, b, c]`, or `[a; count]` with its one item.
pub struct Row {
    pub span: Span,
    pub items: Vec<Item>,
    pub count: Option<Element>,
}

pub enum Item {
    Row(Box<Row>),
    Element(Element),
}

/// Any expression that is not a row.
pub struct Element {
    pub tokens: Vec<TokenTree>,
    pub constant: Option<Constant>,
}

impl Parse for Literal {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let prefix = parse_prefix(input)?;
        Ok(Self { prefix, root: Row::parse_inside(input, Span::call_site())? })
    }
}

fn parse_prefix(input: ParseStream<'_>) -> Result<Option<Type>> {
    let ahead = input.fork();
    if input.peek(Lifetime) || ahead.parse::<Type>().is_err() || !ahead.peek(Token![:]) {
        return Ok(None);
    }
    let prefix = input.parse()?;
    input.parse::<Token![:]>()?;
    Ok(Some(prefix))
}

impl Row {
    fn parse_inside(input: ParseStream<'_>, span: Span) -> Result<Self> {
        let mut row = Self { span, items: Vec::new(), count: None };
        while !input.is_empty() {
            row.items.push(input.parse()?);
            if row.items.len() == 1 && input.peek(Token![;]) {
                let semicolon: Token![;] = input.parse()?;
                if is_row(input.cursor()) {
                    return Err(Error::new(
                        semicolon.span,
                        "rows are separated by `,`; a `;` repeats one item",
                    ));
                }
                row.count = Some(input.parse()?);
                input.parse::<Option<Token![,]>>()?;
                return if input.is_empty() { Ok(row) } else { Err(input.error(MISPLACED_COUNT)) };
            }
            input.step(|cursor| match cursor.punct() {
                Some((comma, rest)) if comma.as_char() == ',' => Ok(((), rest)),
                Some((semicolon, _)) if semicolon.as_char() == ';' => Err(cursor.error(MISPLACED_COUNT)),
                _ if cursor.eof() => Ok(((), *cursor)),
                _ => Err(cursor.error(format!("expected `,` between elements; {NO_COMMA}"))),
            })?;
        }
        Ok(row)
    }
}

const MISPLACED_COUNT: &str =
    "`;` repeats one item, as in `[0; 3]`; rows take brackets of their own, as in `[[1, 2], [3, 4]]`";

/// Brackets that go on, as in `[1, 2][i]`, begin an expression.
fn is_row(cursor: Cursor<'_>) -> bool {
    cursor.group(Delimiter::Bracket).is_some_and(|(_, _, rest)| ends_item(rest))
}

/// A cursor looks through the invisible group around another macro's `$row` or `$number`.
impl Parse for Item {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        if is_row(input.cursor()) {
            let inside;
            let brackets = bracketed!(inside in input);
            Ok(Self::Row(Box::new(Row::parse_inside(&inside, brackets.span.join())?)))
        } else {
            input.parse().map(Self::Element)
        }
    }
}

impl Parse for Element {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        if let Some(element) = input.step(|cursor| Self::lone_literal(*cursor))? {
            return Ok(element);
        }
        refuse_cfg(input)?;
        check_paste(input.cursor())?;
        let numbers =
            input.step(|cursor| Ok(pasted::arithmetic(*cursor).unwrap_or((Vec::new(), *cursor))))?;
        let expr: Expr =
            if numbers.is_empty() { input.parse()? } else { syn::parse2(numbers.into_iter().collect())? };
        Ok(Self { tokens: expr.to_token_stream().into_iter().collect(), constant: Constant::of_expr(&expr)? })
    }
}

/// Refuses the faults of a pasted array that would pass for an expression.
fn check_paste(start: Cursor<'_>) -> Result<()> {
    if let Some((_, _, next)) = start.group(Delimiter::Bracket)
        && pasted::is_next_row(start, next)
    {
        return Err(Error::new(next.span(), format!("expected `,` between rows; {NO_COMMA}")));
    }
    if let Some(keyword) = pasted::keyword(start) {
        let message =
            format!("leave out NumPy's `{keyword}=..`; a dtype goes first, as in `tensor![f64: 1, 2]`");
        return Err(Error::new(keyword.span(), message));
    }
    if pasted::is_non_finite_complex(start) {
        let message =
            "a complex literal cannot have `nan` or `inf` in it; write `Complex::new(f32::NAN, 0.0)`";
        return Err(Error::new(start.span(), message));
    }
    let Some(dots) = pasted::ellipsis(start) else { return Ok(()) };
    let message =
        "`...` stands for elements that were left out; print them all, as NumPy's `x.tolist()` does";
    Err(Error::new_spanned(quote!(#(#dots)*), message))
}

impl Element {
    /// Reads `1.5` or `-1.5` without the expression parser, which would be most of a large table's cost.
    fn lone_literal(start: Cursor<'_>) -> Result<(Option<Self>, Cursor<'_>)> {
        let minus = start.punct().filter(|(punct, _)| punct.as_char() == '-');
        let after_sign = minus.as_ref().map_or(start, |(_, rest)| *rest);
        let Some((literal, rest)) = pasted::number(after_sign).filter(|(_, rest)| ends_item(*rest)) else {
            return Ok((None, start));
        };
        let constant = Constant::of_literal(&Lit::new(literal.clone()))?;
        let element = match minus {
            Some((minus, _)) => Self {
                tokens: vec![minus.into(), literal.into()],
                constant: constant.and_then(Constant::negated),
            },
            None => Self { tokens: vec![literal.into()], constant },
        };
        Ok((Some(element), rest))
    }

    pub fn stream(&self) -> TokenStream {
        self.tokens.iter().cloned().collect()
    }

    /// The span of the last token: the digits of a negative number.
    pub fn span(&self) -> Span {
        self.tokens.last().map_or_else(Span::call_site, TokenTree::span)
    }

    /// The element as a message quotes it.
    pub fn text(&self) -> String {
        let text = self.stream().to_string();
        text.strip_prefix("- ").map_or_else(|| text.clone(), |magnitude| format!("-{magnitude}"))
    }

    pub fn error(&self, message: String) -> Error {
        Error::new_spanned(self.stream(), message)
    }
}
