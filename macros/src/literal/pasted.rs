//! What NumPy prints and Rust does not read: numbers such as `1.e-05`, rows with no commas, `...`, and `dtype=`.

use proc_macro2::{Delimiter, Ident, Literal, Punct, Spacing, TokenTree};
use syn::buffer::Cursor;
use syn::{Expr, ExprLit, Lit, UnOp};

use super::constant::{Constant, Value};

pub const NO_COMMA: &str = "NumPy's `print` leaves commas out, and `repr` keeps them";

fn mark<'a>(cursor: Cursor<'a>, marks: &str) -> Option<(Punct, Cursor<'a>)> {
    cursor.punct().filter(|(punct, _)| marks.contains(punct.as_char()))
}

pub fn ends_item(cursor: Cursor<'_>) -> bool {
    cursor.eof() || mark(cursor, ",;").is_some()
}

/// Reads a literal. Rust splits `1.e-05` and `2.j` as it would a field of an integer, and `.5` in two; each
/// becomes one token.
pub fn number(start: Cursor<'_>) -> Option<(Literal, Cursor<'_>)> {
    let joined = |text: String, rest| {
        let mut literal: Literal = text.parse().ok()?;
        literal.set_span(start.span());
        Some((literal, rest))
    };
    if let Some((_, rest)) = mark(start, ".") {
        let (fraction, rest) = rest.literal()?;
        return joined(format!("0.{fraction}"), rest);
    }
    let (whole, rest) = start.literal()?;
    let Some((word, rest)) = mark(rest, ".").and_then(|(_, rest)| rest.ident()) else {
        return Some((whole, rest));
    };
    let word = word.to_string();
    match word.strip_prefix(['e', 'E']) {
        Some("") => {
            let (sign, rest) = mark(rest, "+-")?;
            let (exponent, rest) = rest.literal()?;
            joined(format!("{whole}.0e{sign}{exponent}"), rest)
        }
        Some(digits) if digits.starts_with(|c: char| c.is_ascii_digit()) => {
            joined(format!("{whole}.0{word}"), rest)
        }
        _ if word == "j" => joined(format!("{whole}.0j"), rest),
        _ => None,
    }
}

/// Reads a whole element that is numbers and arithmetic signs alone, such as `-1.e-05+2.j`, as Rust's tokens.
pub fn arithmetic(start: Cursor<'_>) -> Option<(Vec<TokenTree>, Cursor<'_>)> {
    let mut cursor = mark(start, "+").map_or(start, |(_, rest)| rest);
    let mut tokens = Vec::new();
    loop {
        while let Some((sign, rest)) = mark(cursor, "+-*/") {
            let mut alone = Punct::new(sign.as_char(), Spacing::Alone);
            alone.set_span(sign.span());
            tokens.push(alone.into());
            cursor = rest;
        }
        let (literal, rest) = number(cursor)?;
        tokens.push(literal.into());
        cursor = rest;
        if ends_item(cursor) {
            return Some((tokens, cursor));
        }
        mark(cursor, "+-*/")?;
    }
}

/// Whether the item that begins here is a complex number such as `nan+0.j` or `1.+infj`.
pub fn is_non_finite_complex(start: Cursor<'_>) -> bool {
    fn part(cursor: Cursor<'_>) -> Option<(String, Cursor<'_>)> {
        let cursor = mark(cursor, "+-").map_or(cursor, |(_, rest)| rest);
        let word = cursor.ident().map(|(word, rest)| (word.to_string(), rest));
        let word = word.filter(|(word, _)| matches!(word.as_str(), "nan" | "inf" | "nanj" | "infj"));
        word.or_else(|| number(cursor).map(|(number, rest)| (number.to_string(), rest)))
    }
    let Some((re, rest)) = part(start) else { return false };
    let Some((im, rest)) = part(rest) else { return false };
    ends_item(rest) && im.ends_with('j') && [re, im].iter().any(|text| text.starts_with(['n', 'i']))
}

/// Finds the `dtype=` or `shape=` with which NumPy may end an array.
pub fn keyword(start: Cursor<'_>) -> Option<Ident> {
    let (word, rest) = start.ident().filter(|(word, _)| word == "dtype" || word == "shape")?;
    let (_, rest) = mark(rest, "=")?;
    mark(rest, "=").is_none().then_some(word)
}

/// Finds a `...` in the item that begins here.
pub fn ellipsis(mut cursor: Cursor<'_>) -> Option<[Punct; 3]> {
    let three_dots = |cursor| {
        let (first, rest) = mark(cursor, ".")?;
        let (second, rest) = mark(rest, ".")?;
        Some([first, second, mark(rest, ".")?.0])
    };
    while !ends_item(cursor) {
        if let Some(dots) = three_dots(cursor) {
            return Some(dots);
        }
        cursor = cursor.token_tree()?.1;
    }
    None
}

/// Whether the brackets at `second` are the next row, and cannot be an index into those at `first`.
pub fn is_next_row(first: Cursor<'_>, second: Cursor<'_>) -> bool {
    let Some((inside, ..)) = second.group(Delimiter::Bracket) else { return false };
    let Ok(index) = syn::parse2::<Expr>(inside.token_stream()) else { return true };
    let len = match first.token_tree().map(|(row, _)| syn::parse2(row.into())) {
        Some(Ok(Expr::Array(array))) => array.elems.len(),
        Some(Ok(_)) => usize::MAX,
        _ => return true,
    };
    match Constant::of_expr(&index) {
        Ok(Some(Constant { value: Value::Integer(at), .. })) => !usize::try_from(at).is_ok_and(|at| at < len),
        _ => !may_be_usize(&index),
    }
}

fn may_be_usize(expr: &Expr) -> bool {
    match expr {
        Expr::Lit(ExprLit { lit, .. }) => matches!(lit, Lit::Int(_)),
        Expr::Binary(binary) => may_be_usize(&binary.left) && may_be_usize(&binary.right),
        Expr::Unary(unary) => !matches!(unary.op, UnOp::Neg(_)),
        Expr::Array(_) => false,
        Expr::Path(name) => !name.path.is_ident("True") && !name.path.is_ident("False"),
        Expr::Field(field) => !matches!(*field.base, Expr::Lit(_)),
        _ => true,
    }
}
