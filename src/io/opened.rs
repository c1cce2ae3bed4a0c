//! A file whose large reads are shared between threads.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

pub(super) struct Opened(pub File);

impl Read for Opened {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.0.read(bytes)
    }

    /// From the system's cache, the time goes on clearing fresh pages and copying, which threads can share.
    #[cfg(all(unix, feature = "parallel"))]
    fn read_exact(&mut self, bytes: &mut [u8]) -> io::Result<()> {
        use std::os::unix::fs::FileExt;

        use crate::cpu::machine::threads::{threads_for, try_for_each};

        /// Long enough that a disk spends its time reading, and not seeking.
        const PART: usize = 16 << 20;
        let threads = if bytes.len() < 2 * PART { 1 } else { threads_for(bytes.len()) };
        if threads == 1 {
            return self.0.read_exact(bytes);
        }
        let start = self.0.stream_position()?;
        self.0.seek(SeekFrom::Start(start + bytes.len() as u64))?;
        try_for_each(bytes.chunks_mut(PART).enumerate(), threads, &|(position, part)| {
            self.0.read_exact_at(part, start + (position * PART) as u64)
        })
    }
}

impl Seek for Opened {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}
