//! Files and serde. These tests need the features `npy`, `safetensors` and `serde`.

mod conformance;
mod containers;
mod forge;
mod masks;
mod npy;
mod npz;
mod safetensors;
mod saving;
mod serde;
#[cfg(unix)]
mod streams;
mod written;

use std::path::{Path, PathBuf};

use tenshape::{Archive, ErrorKind, Result};

fn data(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(path)
}

fn recorded(file: &str) -> Vec<u8> {
    std::fs::read(data("conformance/files").join(file)).unwrap()
}

/// A file with these contents, which is removed when the result is dropped.
fn file_of(bytes: &[u8]) -> tempfile::TempPath {
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    std::fs::write(&path, bytes).unwrap();
    path
}

#[allow(unsafe_code)]
fn map(path: impl AsRef<Path>) -> Result<Archive> {
    // SAFETY: no test writes to a file in place once it has mapped it.
    unsafe { Archive::map_safetensors(path) }
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, kind: ErrorKind, words: &str) {
    let error = result.expect_err(words);
    assert!(error.to_string().contains(words), "{error:?} does not say {words:?}");
    assert_eq!(error.kind(), kind, "{error}");
}
