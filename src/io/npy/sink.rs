//! A writer that hides its failure from `ZipWriter`, which would print to stderr on being dropped after one.

use std::cell::OnceCell;
use std::io::{self, Seek, SeekFrom, Write};

/// Passes everything on until the first failure, which it leaves in `failure`. It then only counts.
pub(super) struct Sink<'a, W> {
    output: W,
    failure: &'a OnceCell<io::Error>,
    position: u64,
    end: u64,
}

impl<'a, W> Sink<'a, W> {
    pub fn new(output: W, position: u64, failure: &'a OnceCell<io::Error>) -> Self {
        Self { output, failure, position, end: position }
    }

    fn attempt<T>(&mut self, action: impl FnOnce(&mut W) -> io::Result<T>) -> Option<T> {
        if self.failure.get().is_some() {
            return None;
        }
        action(&mut self.output).map_err(|cause| self.failure.set(cause)).ok()
    }
}

impl<W: Write> Write for Sink<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.attempt(|output| output.write_all(bytes));
        self.position += bytes.len() as u64;
        self.end = self.end.max(self.position);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.attempt(W::flush);
        Ok(())
    }
}

impl<W: Seek> Seek for Sink<'_, W> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let expected = self.position;
        self.attempt(|output| match output.stream_position()? {
            found if found > expected => Err(io::Error::other(
                "the writer only appends, but a zip archive goes back to each member's header",
            )),
            _ => Ok(()),
        });
        self.position = match to {
            SeekFrom::Start(position) => position,
            SeekFrom::Current(offset) => self.position.saturating_add_signed(offset),
            SeekFrom::End(offset) => {
                self.end = self.attempt(|output| output.seek(SeekFrom::End(0))).unwrap_or(0).max(self.end);
                self.end.saturating_add_signed(offset)
            }
        };
        let position = self.position;
        self.attempt(|output| output.seek(SeekFrom::Start(position)));
        Ok(position)
    }

    fn stream_position(&mut self) -> io::Result<u64> {
        Ok(self.position)
    }
}

/// Writes to something that stands on a [`Sink`], and stops once that has failed.
pub(super) struct Watched<'a, W>(pub W, pub &'a OnceCell<io::Error>);

impl<W: Write> Write for Watched<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.1.get().is_some() { Err(io::ErrorKind::Other.into()) } else { self.0.write(bytes) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
