//! Writing to a path: a file is replaced whole, and anything else is written in place.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::file::{about, unusable};
use crate::error::{Error, Report, Result, error};

/// Has `fill` write to a user's writer, and flushes it so that no failure is lost. Names the op in any error.
pub(super) fn to_writer<W: Write>(
    op: &str,
    writer: &mut W,
    fill: impl FnOnce(&mut W) -> Result<()>,
) -> Result<()> {
    fill(writer).and_then(|()| writer.flush().map_err(unusable)).in_op(op)
}

/// What a save writes to.
pub(super) struct Destination<'a> {
    file: BufWriter<&'a File>,
    /// Only our own temporary file seeks. A device may accept a seek and ignore it.
    is_temporary: bool,
}

impl Write for Destination<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Seek for Destination<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        if self.is_temporary { self.file.seek(to) } else { Err(io::ErrorKind::NotSeekable.into()) }
    }
}

impl Destination<'_> {
    fn fill(mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        write(&mut self)?;
        self.flush().map_err(unusable)
    }
}

/// Has `write` give `path` its new contents. Names the op and the file in any error.
pub(super) fn to_path(
    op: &str,
    path: &Path,
    write: impl FnOnce(&mut Destination<'_>) -> Result<()>,
) -> Result<()> {
    // Opening the old file asks the system whether we may change it, which a rename would not.
    let saved = match File::options().write(true).open(path) {
        Ok(file) => file.metadata().map_err(unusable).and_then(|old| {
            if !old.is_file() {
                // A pipe or a device has no contents to keep, and must stay what it is.
                Destination { file: BufWriter::new(&file), is_temporary: false }.fill(write)
            } else if links(path).any(|link| is_descriptor(&link)) {
                overwrite(&file, write)
            } else {
                drop(file);
                replace(path, Some(&old), write)
            }
        }),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => replace(path, None, write),
        Err(cause) => Err(unusable(cause)),
    };
    about(op, path, saved)
}

/// Cuts off the old contents last, so that a refusal before the first byte loses nothing.
fn overwrite(mut file: &File, write: impl FnOnce(&mut Destination<'_>) -> Result<()>) -> Result<()> {
    Destination { file: BufWriter::new(file), is_temporary: false }.fill(write)?;
    file.stream_position().and_then(|end| file.set_len(end)).map_err(unusable)
}

/// Has `write` fill a temporary file, which then takes the place of the `old` one.
fn replace(
    path: &Path,
    old: Option<&fs::Metadata>,
    write: impl FnOnce(&mut Destination<'_>) -> Result<()>,
) -> Result<()> {
    let target = links(path).last().unwrap_or_default();
    let temporary = tempfile::Builder::new()
        .make_in(target.parent().unwrap_or(&target), |path| create_like(path, old))
        .map_err(|cause| error!(Io, "cannot create a file in its folder: {cause}").caused_by(cause))?;
    Destination { file: BufWriter::new(temporary.as_file()), is_temporary: true }.fill(write)?;
    // Otherwise a power cut could keep the rename and lose the contents.
    unless_unsupported(temporary.as_file().sync_all()).map_err(unusable)?;
    temporary.persist(target).map(drop).map_err(|failure| cannot_replace(failure.error))
}

/// Some file systems, such as SMB shares, have no sync. The contents are then as safe as they can be made.
fn unless_unsupported(synced: io::Result<()>) -> io::Result<()> {
    /// The codes for it that have no `ErrorKind`.
    const CODES: &[i32] = if cfg!(windows) {
        &[1, 50] // ERROR_INVALID_FUNCTION, ERROR_NOT_SUPPORTED
    } else if cfg!(target_vendor = "apple") {
        &[25, 45] // ENOTTY, ENOTSUP
    } else {
        &[]
    };
    synced.or_else(|cause| match (cause.kind(), cause.raw_os_error()) {
        (io::ErrorKind::Unsupported | io::ErrorKind::InvalidInput, _) => Ok(()),
        (_, Some(code)) if CODES.contains(&code) => Ok(()),
        _ => Err(cause),
    })
}

fn cannot_replace(cause: io::Error) -> Error {
    /// ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION and ERROR_USER_MAPPED_FILE.
    const IN_USE_ON_WINDOWS: [i32; 3] = [5, 32, 1224];
    let why = match cause.raw_os_error() {
        Some(code) if cfg!(windows) && IN_USE_ON_WINDOWS.contains(&code) => {
            "; Windows does not replace a file that is mapped or open, so drop the tensors that are mapped from \
             it, or save under another name"
        }
        _ if cause.kind() == io::ErrorKind::ResourceBusy => {
            "; a file that is mounted on its own cannot be replaced, so mount its folder"
        }
        _ => "",
    };
    error!(Io, "cannot replace the old file: {cause}{why}").caused_by(cause)
}

/// `path`, and each step of the chain of symbolic links from it. The last need not exist yet.
fn links(path: &Path) -> impl Iterator<Item = PathBuf> {
    /// More than any system follows, and so than the opening of `path` can have met.
    const MAX_LINKS: usize = 64;
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MAX_LINKS)
}

/// Whether this names a file that some process has open, as `/dev/stdout` leads to. That process would not see
/// a replacement, and the file may have no name of its own.
fn is_descriptor(path: &Path) -> bool {
    let folder = path.parent().and_then(|folder| folder.join(".").canonicalize().ok());
    folder.is_some_and(|folder| {
        folder.ends_with("fd") && (folder.starts_with("/proc") || folder == Path::new("/dev/fd"))
    })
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(target_os = "linux")]
    fn only_an_unsupported_sync_is_no_failure() {
        let is_excused = |code| unless_unsupported(Err(io::Error::from_raw_os_error(code))).is_ok();
        assert_eq!([libc::EINVAL, libc::ENOTSUP, libc::ENOSYS].map(is_excused), [true; 3]);
        assert_eq!([libc::EIO, libc::ENOSPC, libc::EDQUOT, libc::EROFS].map(is_excused), [false; 4]);
    }

    #[test]
    #[cfg(any(windows, target_os = "linux"))]
    fn a_refused_replacement_names_its_cause() {
        let (code, words) =
            if cfg!(windows) { (5, "is mapped or open") } else { (16, "is mounted on its own") };
        let error = cannot_replace(io::Error::from_raw_os_error(code)).to_string();
        assert!(error.starts_with("cannot replace the old file: ") && error.contains(words), "{error}");
    }
}
