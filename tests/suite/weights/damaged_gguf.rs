//! GGUF files that are truncated, malformed or beyond what is supported.

use std::io::Cursor;

use tenshape::{ErrorKind, Gguf};

use super::*;

const EVERYTHING: &[u8] = include_bytes!("../../data/weights/everything.gguf");

fn text(text: &str) -> Vec<u8> {
    [&(text.len() as u64).to_le_bytes(), text.as_bytes()].concat()
}

fn key(name: &str, kind: u32, value: &[u8]) -> Vec<u8> {
    [&text(name)[..], &kind.to_le_bytes(), value].concat()
}

fn array(kind: u32, len: u64) -> Vec<u8> {
    [&kind.to_le_bytes()[..], &len.to_le_bytes()].concat()
}

/// `dims` has the innermost axis first.
pub fn described(name: &str, dims: &[u64], format: u32, offset: u64) -> Vec<u8> {
    let lengths = Vec::from_iter(dims.iter().flat_map(|len| len.to_le_bytes()));
    [&key(name, dims.len() as u32, &lengths)[..], &array(format, offset)].concat()
}

pub fn header(keys: &[Vec<u8>], tensors: &[Vec<u8>]) -> Vec<u8> {
    let counts = [tensors.len(), keys.len()].map(|count| (count as u64).to_le_bytes());
    [&b"GGUF\x03\0\0\0"[..], counts.as_flattened(), &keys.concat(), &tensors.concat()].concat()
}

/// With 256 bytes or more after the header.
fn file(keys: &[Vec<u8>], tensors: &[Vec<u8>]) -> Vec<u8> {
    [header(keys, tensors), vec![0; 288]].concat()
}

fn patched(at: usize, patch: &[u8]) -> Vec<u8> {
    [&EVERYTHING[..at], patch, &EVERYTHING[at + patch.len()..]].concat()
}

#[test]
fn another_format_is_named_with_its_tensor() {
    for (code, name) in
        [(10, "Q2_K"), (11, "Q3_K"), (20, "IQ4_NL"), (26, "I32"), (39, "MXFP4"), (999, "number 999")]
    {
        let error =
            Gguf::read(Cursor::new(file(&[], &[described("blk.0.w", &[256, 1], code, 0)]))).unwrap_err();
        let wanted =
            format!("Gguf::read: tensor `blk.0.w`: unsupported format {name}; the supported ones are F32, ");
        assert!(error.kind() == ErrorKind::DType && error.to_string().starts_with(&wanted), "{error}");
    }
}

#[test]
fn each_fault_has_its_sentence() {
    let one_key = |name, kind, value: &[u8]| file(&[key(name, kind, value)], &[]);
    let one_tensor = |dims, format, offset| file(&[], &[described("w", dims, format, offset)]);
    let two_tensors = |name, format, offset| {
        file(&[], &[described("w", &[32], 8, 0), described(name, &[32], format, offset)])
    };
    for (bytes, words) in [
        (Vec::new(), "not a GGUF file: it is empty"),
        (b"version https://git-lfs.github.com".to_vec(), "Git LFS pointer"),
        (b"tjgg\x03\0\0\0".to_vec(), "the older GGML format"),
        (patched(4, &[1]), "it has GGUF version 1, but only versions 2 and 3 are supported"),
        (patched(4, &[4]), "GGUF version 4"),
        (patched(4, &[0, 0, 0, 3]), "it is big-endian"),
        (patched(8, &[0xff; 8]), "promises 18446744073709551615 tensors"),
        (patched(16, &[0xff; 5]), "promises 1099511627775 keys"),
        (patched(24, &[0xff; 4]), "the name at byte 24 has 4294967295 bytes"),
        (patched(32, &[0xff]), "the name at byte 24 is not UTF-8"),
        (one_key("split.count", 2, &[3, 0]), "one of the 3 files of a split model"),
        (one_key("general.alignment", 4, &[0; 4]), "`general.alignment` is 0"),
        (one_key("general.alignment", 8, &text("32")), "expected an integer, but found a string"),
        (one_key("k", 13, &[]), "key `k`: malformed: there is no type of value with the number 13"),
        (one_key("k", 8, &[0xff; 8]), "key `k`: truncated or damaged"),
        (one_key("k", 9, &array(10, 1 << 61)), "promises 2305843009213693952 members"),
        (one_key("k", 9, &array(9, 1).repeat(9)), "nested deeper than the limit of 8"),
        (file(&[key("k", 0, &[1]), key("k", 0, &[2])], &[]), "the key `k` comes twice"),
        (one_tensor(&[1; 5], 0, 0), "tensor `w`: malformed: it has 5 axes"),
        (one_tensor(&[1 << 40, 1 << 40], 0, 0), "overflows"),
        (
            one_tensor(&[48, 2], 2, 0),
            "Q4_0 needs a last axis that is a multiple of 32, but the shape is [2, 48]",
        ),
        (one_tensor(&[], 2, 0), "but the shape is []"),
        (one_tensor(&[1 << 28], 0, 0), "truncated: tensor `w` ends 1073741824 bytes after the header"),
        (one_tensor(&[64], 0, u64::MAX - 31), "truncated: tensor `w`"),
        (one_tensor(&[1], 0, 4), "starts at 4, which is not a multiple of the alignment, 32"),
        (two_tensors("v", 0, 32), "and `v` overlap"),
        (two_tensors("w", 2, 64), "two tensors have the name `w`"),
        (two_tensors("w.Q8_0", 0, 64), "two tensors have the name `w.Q8_0`"),
    ] {
        let error = Gguf::read(Cursor::new(bytes)).unwrap_err();
        assert!(error.kind() == ErrorKind::Format && error.to_string().contains(words), "{words}: {error}");
    }
}

#[test]
fn a_file_may_have_no_tensors_and_no_padding() {
    let bytes = header(&[key("split.count", 2, &[1, 0]), key("none", 9, &array(8, 0))], &[]);
    let file = Gguf::read(Cursor::new(bytes)).unwrap();
    assert!(file.archive().tensors.is_empty() && file.get::<Vec<&str>>("none").unwrap().is_empty());
}

#[test]
fn every_truncation_is_reported() {
    // Up to 127 bytes at the end are padding.
    for len in (4..1200).chain((1200..EVERYTHING.len() - 127).step_by(97)) {
        let error = Gguf::read(Cursor::new(&EVERYTHING[..len])).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Format && error.to_string().contains("truncated"),
            "{len}: {error}"
        );
    }
}

#[test]
fn no_mutation_of_a_header_panics() {
    let (mut rng, mut loaded) = (fastrand::Rng::with_seed(0), 0);
    for _ in 0..2000 {
        let mut bytes = EVERYTHING.to_vec();
        for _ in 0..rng.usize(1..4) {
            let (at, len) = (rng.usize(..1024), [1, 1, 1, 4, 8][rng.usize(..5)]);
            bytes[at..at + len].fill([0, 0xff, rng.u8(..16), rng.u8(..)][rng.usize(..4)]);
        }
        let Ok(file) = Gguf::read(Cursor::new(&bytes)) else { continue };
        loaded += 1;
        for key in file.keys() {
            let _ = (
                file.get::<i32>(key),
                file.get::<&str>(key),
                file.get::<Vec<&[u8]>>(key),
                file.get::<Vec<Vec<i64>>>(key),
            );
        }
        let size = |x: &AnyTensor| x.len() * if x.dtype() == DType::U8 { 1 } else { 2 };
        assert!(file.archive().tensors.values().map(size).sum::<usize>() <= bytes.len());
        if let Ok(weight) = file.extract::<Quantized<DynShape>>(&QUANTIZED[loaded % 8].to_string()) {
            assert_eq!(weight.dequantize().dims(), weight.dims());
        }
    }
    assert!(loaded > 100, "only {loaded} files loaded");
}
