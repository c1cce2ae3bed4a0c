//! The words for text that is not JSON.

use serde_json::error::Category;

use crate::error::{Error, error};
use crate::tensor::element_name;

/// As much of a token as an error should quote.
pub(super) fn shortened(token: &str) -> String {
    const MOST: usize = 40;
    token
        .char_indices()
        .nth(MOST)
        .map_or_else(|| token.to_owned(), |(end, _)| format!("{}...", &token[..end]))
}

/// Adds the element's path, and the word at fault, to the parser's sentence with its line and column.
#[cold]
pub(super) fn malformed(text: &str, path: &[usize], cause: &serde_json::Error) -> Error {
    let place = if path.is_empty() { String::new() } else { format!(" in {}", element_name(path)) };
    let word =
        if cause.classify() == Category::Eof { "" } else { word_at(text, cause.line(), cause.column()) };
    let found = match word.trim_start_matches('-').to_ascii_lowercase().as_str() {
        _ if word.is_empty() => String::new(),
        "nan" | "inf" | "infinity" => format!(": found `{word}`, but JSON has only finite numbers"),
        _ => format!(": found `{}`", shortened(word).escape_debug()),
    };
    error!(Value, "malformed JSON{place}: {cause}{found}")
}

/// The run of characters, other than JSON's punctuation, around a position. Columns count bytes from 1.
fn word_at(text: &str, line: usize, column: usize) -> &str {
    let is_boundary = |c: char| c.is_ascii_whitespace() || "[]{},:\"".contains(c);
    let line = text.split('\n').nth(line.saturating_sub(1)).unwrap_or_default();
    let (before, after) = line.split_at(line.floor_char_boundary(column.saturating_sub(1)));
    let start = before.trim_end_matches(|c| !is_boundary(c)).len();
    &line[start..before.len() + after.find(is_boundary).unwrap_or(after.len())]
}
