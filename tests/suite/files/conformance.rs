//! The files that NumPy, PyTorch and Python's safetensors wrote, and what users mistake for them.

use std::collections::BTreeMap;
use std::error::Error as _;
use std::io::Cursor;
use std::path::Path;

use tenshape::prelude::*;
use tenshape::{ErrorKind, Result};

use super::{assert_refused, data, file_of, map, recorded};
use crate::common::{cases, dtype_name, tensor_of, with_dtype};

type Loader = fn(&Path) -> Result<Archive>;

fn loaders(format: &str) -> Vec<Loader> {
    match format {
        "npy" => vec![|path| {
            let mut archive = Archive::new();
            archive.insert("", &AnyTensor::load_npy(path)?)?;
            Ok(archive)
        }],
        "npz" => vec![|path| Archive::load_npz(path)],
        _ => vec![|path| Archive::load_safetensors(path), |path| map(path)],
    }
}

#[test]
fn every_file_loads_exactly_or_is_refused() {
    for case in cases("files/index") {
        let file = case.text("file");
        for load in loaders(file.rsplit('.').next().unwrap()) {
            let loaded = load(&data("conformance/files").join(file));
            let Some(expected) = case["expected"].as_object() else {
                let reason = case.text("reason");
                let kind = if reason == "truncated" { ErrorKind::Format } else { ErrorKind::DType };
                let message = loaded.as_ref().unwrap_err().to_string();
                let (_, cause) = message.split_once(file).expect("the error names the file");
                assert!(cause.contains(reason), "{message}");
                assert_refused(loaded, kind, reason);
                continue;
            };
            let Archive { tensors, metadata, .. } = loaded.unwrap();
            assert_eq!(tensors.len(), expected.len(), "{case}");
            for (name, recorded) in expected {
                // The debug forms never round, tell the zeros apart, and make all NaNs equal.
                with_dtype!(dtype_name(recorded), T => {
                    let (actual, wanted) = (Tensor::<T, DynShape>::try_from(&tensors[name]).unwrap(), tensor_of::<T>(recorded));
                    assert_eq!(actual.dims(), wanted.dims(), "{case}");
                    assert_eq!(format!("{:?}", actual.to_vec()), format!("{:?}", wanted.to_vec()), "{case}");
                });
            }
            let wanted: Option<BTreeMap<String, String>> =
                serde_json::from_value(case["metadata"].clone()).unwrap();
            assert_eq!(metadata, wanted.unwrap_or_default(), "{case}");
        }
    }
}

#[test]
fn a_file_that_is_cut_anywhere_is_called_truncated() {
    type Reader = fn(Cursor<&[u8]>) -> Result<()>;
    let readers: [(&str, Reader); 4] = [
        ("f32.npy", |bytes| AnyTensor::read_npy(bytes).map(drop)),
        ("unicode.npy", |bytes| AnyTensor::read_npy(bytes).map(drop)),
        ("compressed.npz", |bytes| Archive::read_npz(bytes).map(drop)),
        ("metadata.safetensors", |bytes| Archive::read_safetensors(bytes).map(drop)),
    ];
    for (file, read) in readers {
        let bytes = recorded(file);
        for len in 3..bytes.len() {
            assert_refused(read(Cursor::new(&bytes[..len])), ErrorKind::Format, "truncated");
        }
    }
}

#[test]
fn other_files_are_called_what_they_are() {
    let impostors: [(&str, &[u8], &str); 9] = [
        ("", b"", "it is empty"),
        ("", b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n", "Git LFS pointer"),
        ("", b"\n<!DOCTYPE html><title>404</title>", "HTML"),
        ("", b"\x80\x04\x95\x09\0\0\0\0\0\0\0]\x94(K\x01K\x02e.", "pickle"),
        ("", b"\x1f\x8b\x08\0\0\0\0\0\0\x03", "gzip"),
        ("", b"1.0,2.0\n", r#"it begins with "1.0,2.0\n""#),
        ("npy", &recorded("f32.npy"), "`load_npy`"),
        ("npz", &recorded("named.npz"), "`load_npz`"),
        ("safetensors", &recorded("bf16.safetensors"), "`load_safetensors`"),
    ];
    for (own_format, bytes, words) in impostors {
        for format in ["npy", "npz", "safetensors"].into_iter().filter(|&format| format != own_format) {
            for load in loaders(format) {
                assert_refused(load(&file_of(bytes)), ErrorKind::Format, words);
            }
        }
    }
}

#[test]
fn a_failure_of_the_system_is_the_source() {
    use std::io::ErrorKind::{IsADirectory, NotFound};
    for (path, kind) in [(data("absent"), NotFound), (data("conformance"), IsADirectory)] {
        for load in ["npy", "npz", "safetensors"].into_iter().flat_map(loaders) {
            let error = load(&path).unwrap_err();
            assert_eq!(error.source().unwrap().downcast_ref::<std::io::Error>().unwrap().kind(), kind);
            assert_refused::<()>(Err(error), ErrorKind::Io, path.to_str().unwrap());
        }
    }
}
