//! The text of a `.npy` header: a Python dict of a string, a `bool` and a tuple of integers.
//!
//! The parser takes one pass and never recurses, so no header can cost more than its length. General parsers
//! of Python's literals backtrack on nested brackets, and lack the `3L` that Python 2 wrote.

use crate::error::{Error, Result, ensure, error};
use crate::storage::Dims;

pub(super) struct Fields<'a> {
    pub descr: &'a [u8],
    pub fortran_order: bool,
    pub shape: Dims,
}

pub(super) fn parse(text: &[u8]) -> Result<Fields<'_>> {
    let (mut descr, mut fortran_order, mut shape) = (None, None, None);
    let mut parser = Parser(text);
    parser.items("{", "}", |parser| {
        let key = parser.string()?;
        parser.expect(":")?;
        let repeated = match key {
            b"descr" => descr.replace(parser.descr()?).is_some(),
            b"fortran_order" => fortran_order.replace(parser.boolean()?).is_some(),
            b"shape" => shape.replace(parser.shape()?).is_some(),
            _ => return Err(error!(Format, "malformed header: unknown key {}", quote(key))),
        };
        ensure!(!repeated, Format, "malformed header: the key {} occurs twice", quote(key));
        Ok(())
    })?;
    if !parser.0.trim_ascii().is_empty() {
        return Err(parser.expected("its end"));
    }
    let missing = |key| error!(Format, "malformed header: the key `{key}` is missing");
    Ok(Fields {
        descr: descr.ok_or_else(|| missing("descr"))?,
        fortran_order: fortran_order.ok_or_else(|| missing("fortran_order"))?,
        shape: shape.ok_or_else(|| missing("shape"))?,
    })
}

/// The start of some of the header's text, safe to print.
pub(super) fn quote(text: &[u8]) -> String {
    let printable = |&byte: &u8| if byte == b' ' || byte.is_ascii_graphic() { byte.into() } else { '?' };
    format!("`{}`", text.iter().take(24).map(printable).collect::<String>())
}

/// The text that is still to be read.
struct Parser<'a>(&'a [u8]);

impl<'a> Parser<'a> {
    /// Skips white space, and then `token` if that is next.
    fn eat(&mut self, token: &str) -> bool {
        self.0 = self.0.trim_ascii_start();
        self.0.strip_prefix(token.as_bytes()).map(|rest| self.0 = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    fn expected(&self, what: &str) -> Error {
        match self.0.trim_ascii() {
            [] => error!(Format, "malformed header: expected {what}, but it ends"),
            rest => error!(Format, "malformed header: expected {what}, but found {}", quote(rest)),
        }
    }

    /// Reads items between brackets, with a comma between them and perhaps after the last.
    fn items(
        &mut self,
        open: &str,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.expect(open)?;
        while !self.eat(close) {
            item(self)?;
            if !self.eat(",") {
                return self.expect(close);
            }
        }
        Ok(())
    }

    /// No key and no dtype that we know has an escape in it.
    fn string(&mut self) -> Result<&'a [u8]> {
        self.eat("u");
        if let [mark @ (b'\'' | b'"'), rest @ ..] = self.0
            && let Some(len) = rest.iter().position(|byte| byte == mark)
        {
            self.0 = &rest[len + 1..];
            return Ok(&rest[..len]);
        }
        Err(self.expected("a string"))
    }

    fn descr(&mut self) -> Result<&'a [u8]> {
        ensure!(
            !self.eat("[") && !self.eat("("),
            DType,
            "unsupported dtype: structured records; save each field as an array of its own"
        );
        self.string()
    }

    fn boolean(&mut self) -> Result<bool> {
        let value = self.eat("True");
        if value || self.eat("False") { Ok(value) } else { Err(self.expected("`True` or `False`")) }
    }

    fn shape(&mut self) -> Result<Dims> {
        let mut dims = Dims::new();
        self.items("(", ")", |parser| parser.length().map(|len| dims.push(len)))?;
        Ok(dims)
    }

    fn length(&mut self) -> Result<usize> {
        let (digits, rest) = self.0.split_at(self.0.iter().take_while(|byte| byte.is_ascii_digit()).count());
        if digits.is_empty() {
            return Err(self.expected("a length"));
        }
        self.0 = rest.strip_prefix(b"L").unwrap_or(rest);
        let len = String::from_utf8_lossy(digits).parse();
        len.map_err(|_| error!(Memory, "the element count overflows: an axis has length {}", quote(digits)))
    }
}
