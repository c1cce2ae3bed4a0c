//! Checking a zip archive's directory against its members. No checksum covers a name, but each is stored twice.
//!
//! The zip crate's own check also refuses members whose two dates differ, which NumPy reads. The offsets here
//! are from sections 4.3.7 and 4.3.12 of the zip specification.

use std::io::SeekFrom;

use crate::error::{Result, ensure};
use crate::io::file::{Input, failed, read_up_to};

const ENTRY_MAGIC: &[u8] = b"PK\x01\x02";

/// Where a member's entry in the directory starts, and where its own header does.
pub(super) struct Places {
    pub entry: u64,
    pub header: u64,
}

/// Checks that each entry has its member's name, and that the directory has no more entries than these.
pub(super) fn check(input: &mut dyn Input, members: &[Places], directory_start: u64) -> Result<()> {
    let mut end = directory_start;
    for places in members {
        let (entry, listed) = record::<46>(input, places.entry, 28)?;
        let (_, own) = record::<30>(input, places.header, 26)?;
        ensure!(
            listed == own,
            Format,
            "corrupt: the directory lists {:?}, but the member is named {:?}",
            String::from_utf8_lossy(&listed),
            String::from_utf8_lossy(&own)
        );
        // The name, the extra fields and the comment follow the entry.
        let trailing: u64 = [28, 30, 32].into_iter().map(|at| length(&entry, at)).sum();
        end = end.max(places.entry + entry.len() as u64 + trailing);
    }
    input.seek(SeekFrom::Start(end)).map_err(failed)?;
    let next = read_up_to(input, ENTRY_MAGIC.len() as u64)?;
    ensure!(
        next != ENTRY_MAGIC,
        Format,
        "corrupt: the directory lists more than its {} members",
        members.len()
    );
    Ok(())
}

/// The `N` bytes at `start`, and the name that follows them, whose length is at `name_len_at`.
fn record<const N: usize>(
    input: &mut dyn Input,
    start: u64,
    name_len_at: usize,
) -> Result<([u8; N], Vec<u8>)> {
    let mut fixed = [0; N];
    input.seek(SeekFrom::Start(start)).and_then(|_| input.read_exact(&mut fixed)).map_err(failed)?;
    Ok((fixed, read_up_to(input, length(&fixed, name_len_at))?))
}

fn length(record: &[u8], at: usize) -> u64 {
    u16::from_le_bytes([record[at], record[at + 1]]).into()
}
