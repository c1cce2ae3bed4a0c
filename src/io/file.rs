//! Opening files, and putting what goes wrong into words.

use std::fs::File;
use std::io;
#[cfg(feature = "_files")]
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use super::opened::Opened;
use crate::error::{Error, Report, Result, error};

#[cfg(feature = "_files")]
pub(super) trait Input: Read + Seek {}
#[cfg(feature = "_files")]
impl<R: Read + Seek> Input for R {}

/// Converts the failure of a read.
pub(super) fn failed(cause: io::Error) -> Error {
    let bad_data = matches!(cause.kind(), io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput);
    match cause.kind() {
        io::ErrorKind::UnexpectedEof => error!(Format, "truncated: the data ends early"),
        io::ErrorKind::OutOfMemory => error!(Memory, "not enough memory to hold the data"),
        // Decompressors report in this way.
        _ if bad_data && cause.raw_os_error().is_none() => error!(Format, "corrupt data: {cause}"),
        _ => error!(Io, "{cause}"),
    }
    .caused_by(cause)
}

/// Names the op and the file in an error.
pub(super) fn about<T>(op: &str, path: &Path, result: Result<T>) -> Result<T> {
    result.map_err(|error| error.within(path.display())).in_op(op)
}

/// Opens a file for `read`, and names the op and the file in any error.
pub(super) fn load<T>(op: &str, path: &Path, read: impl FnOnce(&mut Opened) -> Result<T>) -> Result<T> {
    about(op, path, open(path).and_then(|mut file| read(&mut file)))
}

pub(super) fn open(path: &Path) -> Result<Opened> {
    let opened = if path.is_dir() { Err(io::ErrorKind::IsADirectory.into()) } else { File::open(path) };
    opened.map(Opened).map_err(unusable)
}

/// Converts a refusal by the system, or by a writer.
pub(super) fn unusable(cause: io::Error) -> Error {
    error!(Io, "{cause}").caused_by(cause)
}

/// The number of bytes from the reader's position to its end.
#[cfg(feature = "_files")]
pub(super) fn remaining(input: &mut dyn Input) -> Result<u64> {
    let mut measure = || {
        let (start, end) = (input.stream_position()?, input.seek(SeekFrom::End(0))?);
        input.seek(SeekFrom::Start(start))?;
        Ok(end.saturating_sub(start))
    };
    measure().map_err(unusable)
}

/// Reads `len` bytes, or as many as there are. Only those that arrive take memory.
#[cfg(feature = "_files")]
pub(super) fn read_up_to(input: &mut dyn Read, len: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.take(len).read_to_end(&mut bytes).map_err(failed)?;
    Ok(bytes)
}

/// The error for input that is not in `format`. It begins with `start`, and goes on in `rest`.
#[cfg(feature = "_files")]
pub(super) fn not_a(format: &str, start: &[u8], rest: &mut dyn Read) -> Error {
    let start = [start, &read_up_to(rest, 64).unwrap_or_default()].concat();
    let found = match &start[..] {
        [] => "it is empty",
        [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => "it is a .npy file, which `load_npy` reads",
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => {
            "it is a zip archive: `load_npz` reads a .npz, and a PyTorch checkpoint must be saved as safetensors"
        }
        [_, _, _, _, 0, 0, 0, 0, b'{', ..] => "it is a safetensors file, which `load_safetensors` reads",
        [b'G', b'G', b'U', b'F', ..] => "it is a GGUF file, which `Gguf::load` reads with the feature `gguf`",
        [0x80, 2..=5, ..] => "it is a Python pickle, and objects are never unpickled",
        [0x1f, 0x8b, ..] => "it is compressed with gzip; unpack it first",
        text if text.starts_with(b"version https://git-lfs") => "it is a Git LFS pointer; run `git lfs pull`",
        text if text.trim_ascii_start().starts_with(b"<") => {
            "it is an HTML or XML page, as a failed download leaves"
        }
        other => {
            let shown = other[..other.len().min(24)].escape_ascii();
            return error!(Format, "not a {format} file: it begins with \"{shown}\"");
        }
    };
    error!(Format, "not a {format} file: {found}")
}
