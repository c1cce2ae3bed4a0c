//! Opening files, replacing them whole, and putting what goes wrong into words.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::opened::Opened;
use crate::error::{Error, Report, Result, error};

pub(super) trait Input: Read + Seek {}
impl<R: Read + Seek> Input for R {}

/// Converts the failure of a read or a write.
pub(super) fn failed(cause: io::Error) -> Error {
    let bad_data = matches!(cause.kind(), io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput);
    match cause.kind() {
        io::ErrorKind::UnexpectedEof => error!(Format, "truncated: the data ends early"),
        // Decompressors report in this way.
        _ if bad_data && cause.raw_os_error().is_none() => error!(Format, "corrupt data: {cause}"),
        _ => error!(Io, "{cause}"),
    }
    .caused_by(cause)
}

/// Names the op and the file in an error.
fn about<T>(op: &str, path: &Path, result: Result<T>) -> Result<T> {
    result.map_err(|error| error.within(path.display())).in_op(op)
}

/// Opens a file for `read`, and names the op and the file in any error.
pub(super) fn load<T>(op: &str, path: &Path, read: impl FnOnce(&mut Opened) -> Result<T>) -> Result<T> {
    let opened = if path.is_dir() { Err(io::ErrorKind::IsADirectory.into()) } else { File::open(path) };
    about(op, path, opened.map_err(unusable).and_then(|file| read(&mut Opened(file))))
}

fn unusable(cause: io::Error) -> Error {
    error!(Io, "{cause}").caused_by(cause)
}

/// The number of bytes from the reader's position to its end.
pub(super) fn remaining(input: &mut dyn Input) -> Result<u64> {
    let mut measure = || {
        let (start, end) = (input.stream_position()?, input.seek(SeekFrom::End(0))?);
        input.seek(SeekFrom::Start(start))?;
        Ok(end.saturating_sub(start))
    };
    measure().map_err(unusable)
}

/// Reads `len` bytes, or as many as there are. Only those that arrive take memory.
pub(super) fn read_up_to(input: &mut dyn Read, len: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.take(len).read_to_end(&mut bytes).map_err(failed)?;
    Ok(bytes)
}

/// The error for input that is not in `format`. It begins with `start`, and goes on in `rest`.
pub(super) fn not_a(format: &str, start: &[u8], rest: &mut dyn Read) -> Error {
    let start = [start, &read_up_to(rest, 64).unwrap_or_default()].concat();
    let found = match &start[..] {
        [] => "it is empty",
        [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => "it is a .npy file, which `load_npy` reads",
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => {
            "it is a zip archive: `load_npz` reads a .npz, and a PyTorch checkpoint must be saved as safetensors"
        }
        [_, _, _, _, 0, 0, 0, 0, b'{', ..] => "it is a safetensors file, which `load_safetensors` reads",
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

/// Has `fill` write to a user's writer, and flushes it so that no failure is lost. Names the op in any error.
pub(super) fn write<W: Write>(
    op: &str,
    writer: &mut W,
    fill: impl FnOnce(&mut W) -> Result<()>,
) -> Result<()> {
    fill(writer).and_then(|()| writer.flush().map_err(unusable)).in_op(op)
}

/// Has `write` fill a temporary file, which then replaces `path`. Names the op and the file in any error.
pub(super) fn save(
    op: &str,
    path: &Path,
    write: impl FnOnce(&mut BufWriter<&File>) -> Result<()>,
) -> Result<()> {
    let fill = |file: &File| {
        let mut output = BufWriter::new(file);
        write(&mut output)?;
        output.flush().map_err(unusable)
    };
    about(op, path, replace(path, fill))
}

fn replace(path: &Path, fill: impl FnOnce(&File) -> Result<()>) -> Result<()> {
    // Opening the old file asks the system whether we may change it, which a rename would not.
    let old = match File::options().write(true).open(path) {
        Ok(file) => match file.metadata().map_err(unusable)? {
            old if old.is_file() => Some(old),
            // A pipe or a device has no contents to keep, and must stay what it is.
            _ => return fill(&file),
        },
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
        Err(cause) => return Err(unusable(cause)),
    };
    let target = behind_links(path);
    let temporary = tempfile::Builder::new()
        .make_in(target.parent().unwrap_or(&target), |path| create_like(path, old.as_ref()))
        .map_err(unusable)?;
    fill(temporary.as_file())?;
    // Otherwise a power cut could keep the rename and lose the contents.
    temporary.as_file().sync_all().map_err(unusable)?;
    temporary.persist(target).map(drop).map_err(|failure| unusable(failure.error))
}

/// The file that a chain of symbolic links ends at, which need not exist yet.
fn behind_links(path: &Path) -> PathBuf {
    /// More than any system follows, and so than the opening of `path` can have met.
    const MAX_LINKS: usize = 64;
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MAX_LINKS).last().unwrap_or_default()
}

/// Creates a file with the permissions of the one that it will replace, or else with the usual ones.
fn create_like(path: &Path, old: Option<&fs::Metadata>) -> io::Result<File> {
    let mut options = File::options();
    options.write(true).create_new(true);
    #[cfg(unix)]
    if let Some(old) = old {
        use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};
        let file = options.mode(0o600).open(path)?;
        // Each of these needs a right or a file system that we may lack. The file is then ours, and private.
        let _ = fchown(&file, None, Some(old.gid()));
        let _ = fchown(&file, Some(old.uid()), None);
        let _ = file.set_permissions(old.permissions());
        return Ok(file);
    }
    #[cfg(not(unix))]
    let _ = old;
    options.open(path)
}
