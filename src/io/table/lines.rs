//! The lines of a table, counted and without their comments.

use std::io::{self, BufRead, BufReader, Read};

use memchr::memchr2;

use super::comments::Comments;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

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

    /// The current line, and if it ends within a field in quotes, the lines that are at hand up to the end of its record. A quote
    /// that opens no field, as in `5" nail`, is left out.
    pub fn whole_record(&self) -> Vec<u8> {
        let (mut record, mut is_quoted) = (Vec::new(), false);
        let following = self.input.buffer().iter().skip(usize::from(self.follows_return));
        for &byte in self.text.iter().chain(b"\n").chain(following) {
            match byte {
                b'\n' | b'\r' if !is_quoted => break,
                b'"' if !is_quoted && record.last().is_some_and(u8::is_ascii_alphanumeric) => continue,
                b'"' => is_quoted = !is_quoted,
                _ => {}
            }
            record.push(byte);
        }
        record
    }

    /// Moves to the next line that has more than blanks and a comment, and cuts off that comment. `on_comment` gets each line
    /// on the way that is only a comment: its number, and its text after the marker.
    pub fn advance_to_row(
        &mut self,
        comments: Option<Comments<'_>>,
        mut on_comment: impl FnMut(usize, &[u8]),
    ) -> io::Result<bool> {
        while self.advance()? {
            let comment = comments.and_then(|comments| comments.start(&self.text));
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
