//! The grammar of `tensor!`: an optional dtype, then rows within rows.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::buffer::Cursor;
use syn::parse::{Parse, ParseStream};
use syn::{Error, Expr, Lifetime, Lit, Result, Token, Type, bracketed};

use super::constant::Constant;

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
                input.parse::<Token![;]>()?;
                row.count = Some(input.parse()?);
                input.parse::<Option<Token![,]>>()?;
                return if input.is_empty() { Ok(row) } else { Err(input.error(MISPLACED_COUNT)) };
            }
            input.step(|cursor| match cursor.punct() {
                Some((comma, rest)) if comma.as_char() == ',' => Ok(((), rest)),
                Some((semicolon, _)) if semicolon.as_char() == ';' => Err(cursor.error(MISPLACED_COUNT)),
                _ if cursor.eof() => Ok(((), *cursor)),
                _ => Err(cursor.error("expected `,` between elements")),
            })?;
        }
        Ok(row)
    }
}

const MISPLACED_COUNT: &str =
    "`;` repeats one item, as in `[0; 3]`; rows take brackets of their own, as in `[[1, 2], [3, 4]]`";

fn ends_item(cursor: Cursor<'_>) -> bool {
    cursor.eof() || cursor.punct().is_some_and(|(punct, _)| matches!(punct.as_char(), ',' | ';'))
}

/// A cursor looks through the invisible group around another macro's `$row` or `$number`.
impl Parse for Item {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        // Brackets that go on, as in `[1, 2][i]`, begin an expression.
        if input.cursor().group(Delimiter::Bracket).is_some_and(|(_, _, rest)| ends_item(rest)) {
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
        let expr: Expr = input.parse()?;
        Ok(Self { tokens: expr.to_token_stream().into_iter().collect(), constant: Constant::of_expr(&expr)? })
    }
}

impl Element {
    /// Reads `1.5` or `-1.5` without the expression parser, which would be most of a large table's cost.
    fn lone_literal(start: Cursor<'_>) -> Result<(Option<Self>, Cursor<'_>)> {
        let minus = start.punct().filter(|(punct, _)| punct.as_char() == '-');
        let after_sign = minus.as_ref().map_or(start, |(_, rest)| *rest);
        let Some((literal, rest)) = after_sign.literal().filter(|(_, rest)| ends_item(*rest)) else {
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
