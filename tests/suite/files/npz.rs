use std::io::Cursor;

use tenshape::prelude::*;
use tenshape::{ErrorKind, Result};
use zip::CompressionMethod::{Deflated, Stored};

use super::assert_refused;
use super::forge::{declare_size, npy, zip};

fn read(bytes: Vec<u8>) -> Result<Archive> {
    Archive::read_npz(Cursor::new(bytes))
}

#[test]
fn a_member_must_keep_to_its_declared_size() {
    let small = npy("|u1", "(4,)", &[1; 4]);
    let bomb = zip(Deflated, &[("x.npy", &[&small[..], &[0; 1 << 20]].concat())]);
    assert_refused(read(declare_size(bomb, small.len() as u32)), ErrorKind::Format, "declared");

    let promise = npy("|u1", "(1000000000,)", &[1; 4]);
    for method in [Stored, Deflated] {
        let archive = zip(method, &[("x.npy", &promise)]);
        assert_refused(
            read(archive.clone()),
            ErrorKind::Format,
            "tensor `x`: truncated: the header promises",
        );
        assert_refused(
            read(declare_size(archive, 2_000_000_000)),
            ErrorKind::Format,
            "declares 2000000000 bytes",
        );
    }
    let short = zip(Deflated, &[("x.npy", &npy("|u1", "(100,)", &[1; 4]))]);
    assert_refused(read(declare_size(short, 1000)), ErrorKind::Format, "tensor `x`");
}

#[test]
fn the_best_compression_is_within_the_limit() {
    let (mut archive, mut bytes) = (Archive::new(), Cursor::new(Vec::new()));
    archive.insert("zeros", &Tensor::<u64, _>::zeros([1 << 19])).unwrap();
    archive.write_npz_compressed(&mut bytes).unwrap();
    assert!(bytes.get_ref().len() < 5000);
    assert_eq!(read(bytes.into_inner()).unwrap().tensors["zeros"].len(), 1 << 19);
}

#[test]
fn a_changed_byte_fails_the_checksum() {
    let mut archive = zip(Stored, &[("x.npy", &npy("|u1", "(4,)", b"abcd"))]);
    let data = archive.windows(4).position(|bytes| bytes == b"abcd").unwrap();
    archive[data] ^= 1;
    assert_refused(read(archive), ErrorKind::Format, "checksum");
}

#[test]
fn members_must_be_distinct_arrays() {
    let x = npy("|u1", "()", &[1]);
    assert!(read(zip(Stored, &[("a/", b""), ("a/x.npy", &x)])).unwrap().tensors.keys().eq(["a/x"]));
    assert_refused(read(zip(Stored, &[("x.npy", &x), ("x", &x)])), ErrorKind::Format, "two members");
    assert_refused(
        read(zip(Stored, &[("notes.txt", b"hello")])),
        ErrorKind::Format,
        "`notes.txt`: not a .npy",
    );
    assert_refused(
        read(zip(Stored, &[("model/data.pkl", b"\x80\x02")])),
        ErrorKind::Format,
        "PyTorch checkpoint",
    );

    // Both entries of the directory lead to the first member.
    let mut shared = zip(Stored, &[("x.npy", &x), ("y.npy", &x)]);
    let entry = shared.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap();
    shared[entry + 42..entry + 46].fill(0);
    assert_refused(read(shared), ErrorKind::Format, "members overlap");
}

#[test]
fn names_survive_or_are_refused() {
    let write = |name: &str| {
        let (mut archive, mut bytes) = (Archive::new(), Cursor::new(Vec::new()));
        archive.insert(name, &tensor![1])?;
        archive.write_npz(&mut bytes).map(|()| bytes.into_inner())
    };
    for name in ["", "x.npy", "../up", "/root", "a\\b", "名前/", &"n".repeat(65_000)] {
        assert!(read(write(name).unwrap()).unwrap().tensors.keys().eq([name]), "{name}");
    }
    assert_refused(write("a\0b"), ErrorKind::Value, "NUL");
    assert_refused(write(&"n".repeat(65_001)), ErrorKind::Value, "above the limit of 65000");
}

#[test]
fn the_directory_must_agree_with_the_members() {
    let x = npy("|u1", "()", &[1]);
    let whole = zip(Stored, &[("bias.npy", &x), ("gain.npy", &x)]);
    let names =
        (0..whole.len()).filter(|&at| [b"bias", b"gain"].iter().any(|name| whole[at..].starts_with(*name)));
    assert_eq!(names.clone().count(), 4);
    for name in names {
        // A name that ends in a slash would pass for a folder.
        for (at, byte) in [(name, b'z'), (name + 7, b'/')] {
            let mut damaged = whole.clone();
            damaged[at] = byte;
            assert_refused(read(damaged), ErrorKind::Format, "but the member is named");
        }
    }
    // The last record counts the members twice.
    let (mut short, end) = (whole.clone(), whole.len() - 22);
    (short[end + 8], short[end + 10]) = (1, 1);
    assert_refused(read(short), ErrorKind::Format, "corrupt");
}

#[test]
fn other_compression_methods_are_named() {
    let whole = zip(Stored, &[("x.npy", &npy("|u1", "()", &[1]))]);
    let entry = whole.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    for (method, name) in
        [(9, "Deflate64"), (12, "bzip2"), (14, "LZMA"), (93, "Zstandard"), (77, "an unknown")]
    {
        let mut other = whole.clone();
        (other[8], other[entry + 10]) = (method, method);
        assert_refused(
            read(other),
            ErrorKind::Format,
            &format!("tensor `x`: the member is compressed with {name}"),
        );
    }
}
