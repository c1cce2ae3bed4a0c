//! The errors of reading a table. Each says where the fault is, what is there, and which option would cure it.

use super::format::{Columns, TextFormat};
use super::number::{Fault, is_number};
use super::rows::Row;
use crate::dtype::DType;
use crate::error::{Error, error};

/// What the reader knows when it meets a fault.
pub struct Context<'a> {
    pub format: &'a TextFormat,
    pub dtype: DType,
    pub separator: u8,
    pub rows_read: usize,
}

impl Context<'_> {
    #[cold]
    pub fn bad_field(&self, row: &Row, column: usize, fault: Fault) -> Error {
        let (dtype, field) = (self.dtype, row.field(column));
        let place = format!("line {}, column {}: {}", row.line, column + 1, quoted(field));
        match fault {
            Fault::NotANumber => {
                error!(Format, "{place} is not a number; {}", self.cure_for_text(row, field))
            }
            Fault::NotWhole => error!(DType, "{place} is not a value of {dtype}; load the table as floats"),
            Fault::OutOfRange => {
                error!(DType, "{place} does not fit in {dtype}; load the table in a wider dtype")
            }
        }
    }

    fn cure_for_text(&self, row: &Row, field: &[u8]) -> String {
        let text = String::from_utf8_lossy(field);
        let is_grouped = text.contains(|c: char| c.is_ascii_digit())
            && is_number(&text.replace([',', '.', '\'', '\u{a0}', '\u{202f}'], ""));
        let may_be_fields = self.separator == b' ' && text.contains(',');
        let or_fields = if may_be_fields { "; for commas between fields, use `.separator(',')`" } else { "" };
        if field.contains(&0) {
            "the file is not UTF-8 text, so save it as \"CSV UTF-8\"".to_owned()
        } else if self.format.decimal_comma && is_number(&text) {
            "`.decimal_comma()` takes no point, so leave it out, or save the numbers with no thousands separator".to_owned()
        } else if is_number(&text.replacen(',', ".", 1)) {
            format!("{NO_THOUSANDS}; for a decimal comma, use `.decimal_comma()`{or_fields}")
        } else if is_grouped {
            format!("{NO_THOUSANDS}{or_fields}")
        } else if let Some(cure) = self.other_separator(row) {
            cure
        } else if text.starts_with('%') {
            "if this line is a comment, use `.comments('%')`".to_owned()
        } else if row.fields().any(|field| is_number(&String::from_utf8_lossy(field))) {
            let columns = match self.format.columns {
                Columns::Names(_) => "`.named_columns(..)`",
                _ => "`.columns(..)`",
            };
            format!("leave its column out with {columns}, or {}, or {}", as_missing(field), self.skip(row))
        } else if row.len() == 1 {
            format!("{}, or {}", self.skip(row), as_missing(field))
        } else {
            self.skip(row)
        }
    }

    /// How to leave out a row that is not part of the table.
    fn skip(&self, row: &Row) -> String {
        let lines = row.last_line;
        match (self.rows_read, &self.format.columns) {
            (0, Columns::Names(_)) => {
                format!("skip a second row of the header with `.skip_rows({lines}).columns(..)`, by position")
            }
            (0, _) => format!("skip a header or a title with `.skip_rows({lines})`"),
            (rows, _) => format!("end the table above this line with `.max_rows({rows})`"),
        }
    }

    /// Names a separator other than the one in use, if it would split some field into numbers.
    fn other_separator(&self, row: &Row) -> Option<String> {
        let splits = |separator: char, field: &[u8]| {
            let text = String::from_utf8_lossy(field);
            let mut parts = text.split(separator).map(str::trim).filter(|part| !part.is_empty());
            text.contains(separator) && parts.all(is_number)
        };
        let mut others =
            [',', ';', '\t', '|', ' '].into_iter().filter(|&other| other != char::from(self.separator));
        let other = others.find(|&other| row.fields().any(|field| splits(other, field)))?;
        Some(format!("if {other:?} separates the fields, use `.separator({other:?})`"))
    }

    /// For a row that does not have the `width` of the row at `line`, which may have had a comment.
    #[cold]
    pub fn ragged(&self, row: &Row, width: usize, line: usize, had_comment: bool) -> Error {
        let (found, text) = (columns(row.len()), self.text_of(row));
        let cure = if row.had_comment {
            "if the rest of this line is not a comment, use `.comments(None)`".to_owned()
        } else if had_comment && row.len() > width {
            format!("if the rest of line {line} is not a comment, use `.comments(None)`")
        } else if let Some(cure) = self.other_separator(row) {
            cure
        } else if self.separator == b'\t' && self.format.separator.is_none() && row.len() > 1 {
            format!("if the tabs only align the columns, use `.separator(' ')`; or {}", self.skip(row))
        } else if self.separator == b',' && row.len() > width {
            format!(
                "a field with a comma needs quotes, and a decimal comma `.decimal_comma()`; or {}",
                self.skip(row)
            )
        } else {
            format!(
                "give each row every field, with an empty one or `nan` for no value, or {}",
                self.skip(row)
            )
        };
        let place = format!("line {}, column {}", row.line, row.len().min(width) + 1);
        error!(Format, "{place}: {text} has {found}, but line {line} has {width}; {cure}")
    }

    #[cold]
    pub fn no_position(&self, row: &Row, position: i128) -> Error {
        let (found, text) = (columns(row.len()), self.text_of(row));
        let cure = self
            .other_separator(row)
            .unwrap_or_else(|| format!("positions count from 0, or {}", self.skip(row)));
        error!(Index, "line {}: {text} has {found}, so none at position {position}; {cure}", row.line)
    }

    #[cold]
    pub fn no_header(&self) -> Error {
        match self.format.skip_rows {
            0 => error!(Format, "there is no header to find the named columns in: the file is empty"),
            count => {
                error!(Format, "there is no header to find the named columns in after `.skip_rows({count})`")
            }
        }
    }

    #[cold]
    pub fn no_name(&self, header: &Row, name: &str) -> Error {
        /// The most names that an error lists.
        const SHOWN: usize = 20;
        let rest = (header.len() > SHOWN).then(|| "...".to_owned());
        let names = header.fields().take(SHOWN).map(quoted).chain(rest).collect::<Vec<_>>().join(", ");
        let or_text =
            if header.had_comment { "keep the rest of the line with `.comments(None)`, " } else { "" };
        error!(
            Format,
            "line {}: the header has no column {name:?}, only {names}; {or_text}skip a title with `.skip_rows({})`, or split the names \
             differently with `.separator(..)`",
            header.line,
            header.last_line
        )
    }

    #[cold]
    pub fn repeated_name(&self, header: &Row, name: &str, [first, second]: [usize; 2]) -> Error {
        error!(
            Format,
            "line {}: columns {} and {} are both named {name:?}; pick by position, with `.skip_rows({}).columns(..)`",
            header.line,
            first + 1,
            second + 1,
            header.last_line
        )
    }

    fn text_of(&self, row: &Row) -> String {
        quoted(&row.fields().collect::<Vec<_>>().join(&self.separator))
    }
}

const NO_THOUSANDS: &str = "numbers must be saved with no thousands separator";

fn as_missing(field: &[u8]) -> String {
    format!("read it as NaN with `.missing([{}])`", quoted(field))
}

fn columns(count: usize) -> String {
    if count == 1 { "1 column".to_owned() } else { format!("{count} columns") }
}

/// The start of some text from the file, in quotes.
fn quoted(text: &[u8]) -> String {
    const SHOWN: usize = 60;
    let start = String::from_utf8_lossy(&text[..text.len().min(SHOWN)]);
    format!("{start:?}{}", if text.len() > SHOWN { "..." } else { "" })
}
