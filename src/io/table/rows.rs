//! The rows of a table, as fields of text.

use std::io::{self, Read};

use csv::{ByteRecord, Reader, ReaderBuilder, Terminator};

use super::comments::Comments;
use super::format::TextFormat;
use super::lines::Lines;
use crate::error::{Error, Result, ensure};
use crate::io::file::failed;

/// A record of the file.
#[derive(Default)]
pub struct Row {
    fields: ByteRecord,
    /// The number of its first line.
    pub line: usize,
    /// A later line if a field in quotes goes on.
    pub last_line: usize,
    pub had_comment: bool,
}

impl Row {
    pub fn len(&self) -> usize {
        self.fields.len()
    }

    /// A field, without the blanks around it.
    #[inline]
    pub fn field(&self, column: usize) -> &[u8] {
        self.fields[column].trim_ascii()
    }

    pub fn fields(&self) -> impl Iterator<Item = &[u8]> {
        self.fields.iter().map(<[u8]>::trim_ascii)
    }

    /// Splits the text of a comment, which may have a separator of its own.
    pub fn from_comment(line: usize, mut text: Vec<u8>, format: &TextFormat) -> Result<Self> {
        let separator = format.marks()?.0.unwrap_or_else(|| find_separator(&text, format));
        if separator == b' ' {
            collapse_blanks(&mut text);
        }
        let mut row = Self { line, last_line: line, ..Self::default() };
        parser(separator, &text[..]).read_byte_record(&mut row.fields).map_err(unreadable)?;
        Ok(row)
    }
}

pub struct Rows<'a> {
    parser: Reader<Lines<'a>>,
    pub separator: u8,
    comments: Option<Comments<'a>>,
    /// Whether the current line is the start of a row that has not been read.
    is_at_row: bool,
    /// The last comment above the first row that has any text, and its line.
    pub leading_comment: Option<(usize, Vec<u8>)>,
}

impl<'a> Rows<'a> {
    /// Reads up to the first row.
    pub fn new(input: &'a mut dyn Read, format: &'a TextFormat) -> Result<Self> {
        let ((separator, marker), mut lines, mut leading_comment) =
            (format.marks()?, Lines::new(input), None);
        let comments = marker.map(|marker| Comments { marker, missing: &format.missing });
        while lines.number < format.skip_rows && lines.advance().map_err(failed)? {}
        let keep = |line, text: &[u8]| {
            if !text.trim_ascii().is_empty() {
                leading_comment = Some((line, text.to_vec()));
            }
        };
        let is_at_row = lines.advance_to_row(comments, keep).map_err(failed)?;
        let separator = separator.unwrap_or_else(|| find_separator(&lines.whole_record(), format));
        Ok(Self { parser: parser(separator, lines), separator, comments, is_at_row, leading_comment })
    }

    /// Reads the next row into `row`, if there is one. A line of separators alone is a spreadsheet's blank line.
    pub fn next(&mut self, row: &mut Row) -> Result<bool> {
        loop {
            let lines = self.parser.get_mut();
            if !std::mem::take(&mut self.is_at_row)
                && !lines.advance_to_row(self.comments, |_, _| ()).map_err(failed)?
            {
                return Ok(false);
            }
            if lines.text.iter().all(|&byte| byte == self.separator || byte.is_ascii_whitespace()) {
                continue;
            }
            if self.separator == b' ' {
                collapse_blanks(&mut lines.text);
            }
            (row.line, row.had_comment) = (lines.number, lines.had_comment);
            let is_read = self.parser.read_byte_record(&mut row.fields).map_err(unreadable)?;
            let lines = self.parser.get_ref();
            ensure!(
                !lines.has_ended,
                Format,
                "line {}, column {}: a quote opens here and is never closed",
                row.line,
                row.len()
            );
            row.last_line = lines.number;
            return Ok(is_read);
        }
    }
}

fn parser<R: Read>(separator: u8, input: R) -> Reader<R> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).terminator(Terminator::Any(b'\n')).has_headers(false).flexible(true);
    builder.from_reader(input)
}

/// With rows of any length allowed, the parser fails only if its reader does.
fn unreadable(error: csv::Error) -> Error {
    failed(cause_of(error))
}

pub fn cause_of(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(cause) => cause,
        other => io::Error::other(format!("{other:?}")),
    }
}

/// The first of a tab, `;` and `,` that a line has outside quotes, or else a space. A tab after `;` or `,` is only padding.
/// Beside decimal commas, a comma separates only fields in quotes.
fn find_separator(line: &[u8], format: &TextFormat) -> u8 {
    let unquoted = || line.split(|&byte| byte == b'"').step_by(2);
    let is_padded = unquoted().any(|part| part.windows(2).any(|pair| matches!(pair, [b';' | b',', b'\t'])));
    let quotes_commas = line.windows(2).any(|pair| matches!(pair, b"\"," | b",\""));
    let candidates = [(b'\t', !is_padded), (b';', true), (b',', !format.decimal_comma || quotes_commas)];
    let is_found =
        |&(mark, is_allowed): &(u8, bool)| is_allowed && unquoted().any(|part| part.contains(&mark));
    candidates.into_iter().find(is_found).map_or(b' ', |(mark, _)| mark)
}

/// Leaves one space for each run of spaces and tabs, and none at either end.
fn collapse_blanks(line: &mut Vec<u8>) {
    let (mut len, mut follows_blank) = (0, true);
    for position in 0..line.len() {
        let byte = if line[position] == b'\t' { b' ' } else { line[position] };
        line[len] = byte;
        len += usize::from(byte != b' ' || !follows_blank);
        follows_blank = byte == b' ';
    }
    line.truncate(len.saturating_sub(follows_blank.into()));
}
