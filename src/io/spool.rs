//! Seeking in a source that cannot, such as a pipe.

use std::io::{self, Cursor, Read, Seek, SeekFrom};

use super::file::Input;

/// Returns `input` if it can seek, and otherwise a reader that keeps all that arrives.
pub(super) fn seekable<'a>(input: impl Input + 'a) -> Box<dyn Input + 'a> {
    let mut input: Box<dyn Input + 'a> = Box::new(input);
    match input.stream_position() {
        Ok(_) => input,
        Err(_) => Box::new(Spool { source: input, arrived: Cursor::default() }),
    }
}

/// Reads no further than it is asked to, so a stream in the wrong format is refused before its end.
struct Spool<'a> {
    source: Box<dyn Input + 'a>,
    arrived: Cursor<Vec<u8>>,
}

impl Spool<'_> {
    fn fetch_to(&mut self, end: u64) -> io::Result<()> {
        let missing = end.saturating_sub(self.arrived.get_ref().len() as u64);
        (&mut self.source).take(missing).read_to_end(self.arrived.get_mut()).map(drop)
    }
}

impl Read for Spool<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.fetch_to(self.arrived.position().saturating_add(bytes.len() as u64))?;
        self.arrived.read(bytes)
    }
}

impl Seek for Spool<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        if let SeekFrom::End(_) = to {
            self.fetch_to(u64::MAX)?;
        }
        self.arrived.seek(to)
    }
}
