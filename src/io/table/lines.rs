//! The lines of a table, counted and without their comments.

use std::io::{self, BufRead, BufReader, Read};

use memchr::{memchr_iter, memchr2};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// What spreadsheets write for a formula that has failed. These are fields, not comments.
const FAILED_FORMULAS: [&str; 9] =
    ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"];

/// A reader that gives one line at a time, ending in `\n`. A CSV parser that reads from it stops at the end of a line after each
/// record, so the lines between records can be counted and skipped here.
pub struct Lines<'a> {
    input: BufReader<&'a mut dyn Read>,
    /// The current line, without its end.
    pub text: Vec<u8>,
    /// The current line's number, from 1.
    pub number: usize,
    /// Whether the input ended where a line was wanted.
    pub has_ended: bool,
    /// Whether a comment was cut from the end of the current line.
    pub had_comment: bool,
    /// How many bytes of the current line, and of its end, have been read.
    taken: usize,
    follows_return: bool,
}

impl<'a> Lines<'a> {
    pub fn new(input: &'a mut dyn Read) -> Self {
        Self {
            input: BufReader::with_capacity(1 << 16, input),
            text: Vec::new(),
            number: 0,
            has_ended: false,
            had_comment: false,
            taken: 0,
            follows_return: false,
        }
    }

    /// Moves to the next line, if there is one. A line ends with `\n`, `\r\n` or `\r`.
    pub fn advance(&mut self) -> io::Result<bool> {
        self.text.clear();
        self.taken = 0;
        while !self.has_ended {
            let bytes = match self.input.fill_buf() {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                other => other?,
            };
            if std::mem::take(&mut self.follows_return) && bytes.first() == Some(&b'\n') {
                self.input.consume(1);
                continue;
            }
            let end = memchr2(b'\n', b'\r', bytes);
            let len = end.unwrap_or(bytes.len());
            self.text.try_reserve(len)?;
            self.text.extend_from_slice(&bytes[..len]);
            self.follows_return = bytes.get(len) == Some(&b'\r');
            self.has_ended = bytes.is_empty() && self.text.is_empty();
            let is_complete = end.is_some() || bytes.is_empty();
            self.input.consume(len + usize::from(end.is_some()));
            if is_complete {
                break;
            }
        }
        if self.number == 0 && self.text.starts_with(BYTE_ORDER_MARK) {
            self.text.drain(..BYTE_ORDER_MARK.len());
        }
        self.number += usize::from(!self.has_ended);
        Ok(!self.has_ended)
    }

    /// Moves to the next line that has more than blanks and a comment, and cuts off that comment. `on_comment` gets each line
    /// on the way that is only a comment: its number, and its text after the marker.
    pub fn advance_to_row(
        &mut self,
        marker: Option<u8>,
        mut on_comment: impl FnMut(usize, &[u8]),
    ) -> io::Result<bool> {
        while self.advance()? {
            let comment = marker.and_then(|marker| comment_start(&self.text, marker));
            self.had_comment = comment.is_some();
            let len = self.text[..comment.unwrap_or(self.text.len())].trim_ascii_end().len();
            match comment {
                Some(start) if len == 0 => on_comment(self.number, &self.text[start + 1..]),
                Some(_) => {
                    self.text.truncate(len);
                    return Ok(true);
                }
                None if len == 0 => {}
                None => return Ok(true),
            }
        }
        Ok(false)
    }
}

impl Read for Lines<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // The parser asks for more than the current line only inside quotes.
        if self.has_ended || self.taken > self.text.len() && !self.advance()? {
            return Ok(0);
        }
        let mut len = (&self.text[self.taken..]).read(buffer)?;
        if let Some(end) = buffer.get_mut(len) {
            (*end, len) = (b'\n', len + 1);
        }
        self.taken += len;
        Ok(len)
    }
}

/// Where a line's comment starts: at a marker outside quotes that begins the line, follows a number, or stands between blanks.
/// Any other marker is text, as in `Item #1`.
fn comment_start(line: &[u8], marker: u8) -> Option<usize> {
    let (mut quotes, mut counted) = (0, 0);
    memchr_iter(marker, line).find(|&start| {
        let (before, rest) = line.split_at(start);
        quotes += memchr_iter(b'"', &before[counted..]).count();
        counted = start;
        let is_blank = |byte: Option<&u8>| byte.is_none_or(u8::is_ascii_whitespace);
        let is_placed = before.trim_ascii_end().last().is_none_or(u8::is_ascii_digit)
            || is_blank(before.last()) && is_blank(rest.get(1));
        is_placed && quotes % 2 == 0 && !FAILED_FORMULAS.iter().any(|text| rest.starts_with(text.as_bytes()))
    })
}
