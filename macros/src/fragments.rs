//! Keeps the grouping of the fragments that a user's `macro_rules!` passes on.
//!
//! A `$a:expr` arrives in an invisible group. The compiler ignores such groups in a procedural macro's output, so
//! `$a * 2` would turn into `n + 1 * 2`. Every macro's input passes through here first, and gets real
//! delimiters wherever the tokens beside a fragment could bind to a part of it.

use proc_macro2::{Delimiter, Group, Spacing, TokenStream, TokenTree};
use syn::{Expr, Type};

use crate::syntax::unlinted;

pub fn delimit(tokens: TokenStream) -> TokenStream {
    rewritten(tokens.clone()).unwrap_or(tokens)
}

/// Returns `None` if there is nothing to change, as is usual.
fn rewritten(tokens: TokenStream) -> Option<TokenStream> {
    let mut trees: Vec<TokenTree> = tokens.into_iter().collect();
    let (mut in_generics, mut changed) = (None, false);
    for at in 0..trees.len() {
        let TokenTree::Group(group) = &trees[at] else { continue };
        let inner = rewritten(group.stream());
        let mut delimiter = group.delimiter();
        if delimiter == Delimiter::None {
            let in_generics = in_generics.get_or_insert_with(|| within_angle_brackets(&trees))[at];
            let place = Place { before: trees[..at].last(), after: trees.get(at + 1), in_generics };
            delimiter = place.delimiter_for(inner.clone().unwrap_or_else(|| group.stream()));
        }
        if inner.is_some() || delimiter != group.delimiter() {
            let mut new = Group::new(delimiter, inner.unwrap_or_else(|| group.stream()));
            new.set_span(if delimiter == group.delimiter() { group.span() } else { unlinted(group.span()) });
            (trees[at], changed) = (new.into(), true);
        }
    }
    changed.then(|| trees.into_iter().collect())
}

/// What is around a fragment.
struct Place<'a> {
    before: Option<&'a TokenTree>,
    after: Option<&'a TokenTree>,
    in_generics: bool,
}

impl Place<'_> {
    fn delimiter_for(&self, fragment: TokenStream) -> Delimiter {
        let is_argument = self.in_generics && is_one_of(self.before, "<,") && is_one_of(self.after, ",>");
        let stands_alone = (self.before.is_none() || is_one_of(self.before, ",;"))
            && (self.after.is_none() || is_one_of(self.after, ",;"));
        if stands_alone && !is_argument {
            return Delimiter::None;
        }
        let parentheses_if = |needed| if needed { Delimiter::Parenthesis } else { Delimiter::None };
        match syn::parse2(fragment.clone()).map(bare_type) {
            // These read as expressions too: `&x` and `a + b`.
            Ok(Type::Reference(_)) => return parentheses_if(self.is_postfix()),
            Ok(Type::TraitObject(object)) if object.dyn_token.is_none() => {}
            Ok(Type::TraitObject(_) | Type::ImplTrait(_)) => return parentheses_if(!is_argument),
            // In `x as $t < y`, the `<` would open a list of arguments.
            Ok(_) => return parentheses_if(is_word(self.before, "as") && is_one_of(self.after, "<")),
            Err(_) => {}
        }
        match syn::parse2(fragment).map(bare_expr) {
            Err(_) | Ok(Expr::Let(_) | Expr::Array(_) | Expr::Repeat(_) | Expr::Paren(_)) => Delimiter::None,
            Ok(Expr::Lit(_)) => Delimiter::None,
            // It may be a `$b:block`, which cannot take parentheses in `if c $b else ..`.
            Ok(Expr::Block(_)) => {
                parentheses_if(is_one_of(self.after, "+-*/%^&|<") || is_word(self.after, "as"))
            }
            Ok(_) if is_argument => Delimiter::Brace,
            // It may be a negative `$l:literal`, which cannot take parentheses in the pattern `$l..=5`.
            Ok(Expr::Unary(_)) => parentheses_if(self.is_postfix()),
            Ok(_) => Delimiter::Parenthesis,
        }
    }

    /// Whether a field, a method, a call, an index or `?` follows.
    fn is_postfix(&self) -> bool {
        match self.after {
            Some(TokenTree::Punct(dot)) if dot.as_char() == '.' => dot.spacing() == Spacing::Alone,
            Some(TokenTree::Group(group)) => {
                matches!(group.delimiter(), Delimiter::Parenthesis | Delimiter::Bracket)
            }
            other => is_one_of(other, "?"),
        }
    }
}

/// Marks the tokens that are directly in a list of generic arguments, where an expression needs braces.
fn within_angle_brackets(trees: &[TokenTree]) -> Vec<bool> {
    let mut marks = vec![false; trees.len()];
    // For each `<` that is still open, the positions since.
    let mut open: Vec<Vec<usize>> = Vec::new();
    for (at, tree) in trees.iter().enumerate() {
        let (before, after) = (trees[..at].last(), trees.get(at + 1));
        let follows_name = matches!(before, Some(TokenTree::Ident(_))) || is_one_of(before, ":");
        let is_block = matches!(tree, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace);
        if is_one_of(Some(tree), "<") && follows_name && !is_one_of(after, "<=") {
            open.push(Vec::new());
        } else if is_one_of(Some(tree), ">") && !is_one_of(before, "-=") {
            open.pop().into_iter().flatten().for_each(|inside| marks[inside] = true);
        } else if is_one_of(Some(tree), ";") || is_block && !is_one_of(before, "<,") {
            // Those were comparisons.
            open.clear();
        } else if let Some(list) = open.last_mut() {
            list.push(at);
        }
    }
    marks
}

fn is_one_of(tree: Option<&TokenTree>, marks: &str) -> bool {
    matches!(tree, Some(TokenTree::Punct(punct)) if marks.contains(punct.as_char()))
}

fn is_word(tree: Option<&TokenTree>, word: &str) -> bool {
    matches!(tree, Some(TokenTree::Ident(ident)) if ident == word)
}

/// A fragment gains a group from each macro that passes it on.
fn bare_expr(expr: Expr) -> Expr {
    if let Expr::Group(group) = expr { bare_expr(*group.expr) } else { expr }
}

fn bare_type(ty: Type) -> Type {
    if let Type::Group(group) = ty { bare_type(*group.elem) } else { ty }
}
