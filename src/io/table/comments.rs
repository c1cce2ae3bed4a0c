//! Telling a comment from a field that starts with the same character.

use memchr::memchr_iter;

#[derive(Clone, Copy)]
pub struct Comments<'a> {
    pub marker: u8,
    /// The texts that stand for no value.
    pub missing: &'a [String],
}

impl Comments<'_> {
    /// Where a line's comment starts: at a marker outside quotes that begins the line, follows a number, or stands between blanks.
    /// Any other marker is text, as in `Item #1`.
    pub fn start(self, line: &[u8]) -> Option<usize> {
        let (mut quotes, mut counted) = (0, 0);
        memchr_iter(self.marker, line).find(|&start| {
            let (before, rest) = line.split_at(start);
            quotes += memchr_iter(b'"', &before[counted..]).count();
            counted = start;
            let is_blank = |byte: Option<&u8>| byte.is_none_or(u8::is_ascii_whitespace);
            let is_placed = before.trim_ascii_end().last().is_none_or(u8::is_ascii_digit)
                || is_blank(before.last()) && is_blank(rest.get(1));
            is_placed && quotes % 2 == 0 && !self.is_missing(rest) && !is_failed_cell(rest)
        })
    }

    fn is_missing(self, rest: &[u8]) -> bool {
        let mut ends = self.missing.iter().filter_map(|text| rest.strip_prefix(text.as_bytes()));
        ends.any(|end| end.len() < rest.len() && end.first().is_none_or(ends_field))
    }
}

fn ends_field(byte: &u8) -> bool {
    b",;| \t".contains(byte)
}

/// Whether `rest` starts with what a spreadsheet shows for a failed formula, in any language, or for a cell that is too narrow.
fn is_failed_cell(rest: &[u8]) -> bool {
    const LONGEST: usize = 32;
    let len = rest.iter().take(LONGEST).take_while(|byte| !ends_field(byte)).count();
    match &rest[..len] {
        b"#NV" | [b'#', b'N', b'/', _] => true,
        [b'#', name @ .., b'!' | b'?'] => !name.is_empty() && !name.iter().any(u8::is_ascii_lowercase),
        field => {
            len >= 3 && field.iter().all(|&byte| byte == b'#') && matches!(rest.get(len), Some(b',' | b';'))
        }
    }
}
