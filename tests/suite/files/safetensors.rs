use std::io::Cursor;

use tenshape::ErrorKind;
use tenshape::prelude::*;

use super::forge::safetensors;
use super::{assert_refused, file_of, map};

fn one(dtype: &str, shape: &str, offsets: &str) -> String {
    format!(r#"{{"w":{{"dtype":"{dtype}","shape":{shape},"data_offsets":{offsets}}}}}"#)
}

#[test]
fn data_may_start_at_any_byte() {
    for header_len in 56..=64 {
        let header = format!("{:header_len$}", one("F32", "[2]", "[0,8]"));
        let file = file_of(&safetensors(&header, &[1.5f32, -2.0].map(f32::to_le_bytes).concat()));
        for archive in [Archive::load_safetensors(&file), map(&file)] {
            assert_eq!(archive.unwrap().tensors["w"], tensor![1.5, -2.0].into());
        }
    }
}

#[test]
fn a_transposed_tensor_is_saved_by_rows() {
    let (mut archive, mut bytes) = (Archive::new(), Vec::new());
    let x = tensor![[1, 2], [3, 4], [5, 6]].into_dyn();
    archive.insert("x", &x.transpose()).unwrap();
    archive.write_safetensors(&mut bytes).unwrap();
    assert!(bytes.ends_with(&[1, 3, 5, 2, 4, 6].map(i32::to_le_bytes).concat()));
    let loaded = Archive::read_safetensors(Cursor::new(bytes)).unwrap();
    assert_eq!(loaded.tensors["x"], tensor![[1, 3, 5], [2, 4, 6]].into());
}

#[test]
fn malformed_files_are_refused() {
    use ErrorKind::{Format, Memory, Shape};
    let twice = r#"{"a":{"dtype":"U8","shape":[1],"data_offsets":[0,1]},"b":{"dtype":"U8","shape":[1],"data_offsets":[0,1]}}"#;
    let rank_33 = format!("{:?}", [1; 33]);
    let files = [
        (safetensors(&one("U8", "[100000000]", "[0,100000000]"), &[0]), Format, "promises 100000000 bytes"),
        (safetensors(&one("U8", "[1]", "[0,1]"), &[0; 3]), Format, "2 bytes follow the last tensor"),
        (safetensors(&one("U8", "[1]", "[1,2]"), &[0; 2]), Format, "invalid offset for tensor `w`"),
        (safetensors(&one("F32", "[2]", "[0,4]"), &[0; 4]), Format, "invalid shape"),
        (safetensors(&one("U8", "[-1]", "[0,1]"), &[0]), Format, "malformed header"),
        (safetensors(&one("Q4", "[1]", "[0,1]"), &[0]), Format, "`Q4`"),
        (safetensors(&one("U8", "[2147483648,2147483648,4]", "[0,0]"), &[]), Format, "overflow"),
        (safetensors(&one("U8", "[0,2147483648,2147483648,4]", "[0,0]"), &[]), Memory, "overflows"),
        (safetensors(&one("U8", &rank_33, "[0,1]"), &[0]), Shape, "tensor `w`: rank 33 is above the limit"),
        (safetensors(twice, &[0]), Format, "invalid offset"),
        (safetensors(&format!("{{\"w\":{}", "[".repeat(100_000)), &[]), Format, "recursion limit"),
        ([&u64::MAX.to_le_bytes()[..], b"{}"].concat(), Format, "above the limit of 100000000"),
        ([&200_000_000u64.to_le_bytes()[..], b"{}"].concat(), Format, "above the limit of 100000000"),
        ([&90_000_000u64.to_le_bytes()[..], b"{}"].concat(), Format, "truncated"),
    ];
    for (bytes, kind, words) in files {
        let file = file_of(&bytes);
        assert_refused(Archive::load_safetensors(&file), kind, words);
        assert_refused(map(&file), kind, words);
    }
}

#[test]
fn what_the_format_cannot_hold_is_refused_before_any_write() {
    for (name, tensor, kind, words) in [
        ("s", AnyTensor::from(tensor!["a"]), ErrorKind::DType, "tensor `s`: safetensors has no String"),
        ("z", tensor![1].cast::<Complex<f64>>().into(), ErrorKind::DType, "has no Complex<f64>"),
        ("__metadata__", tensor![1].into(), ErrorKind::Value, "reserves the name"),
    ] {
        let (mut archive, mut bytes) = (Archive::new(), Vec::new());
        archive.insert(name, &tensor).unwrap();
        assert_refused(archive.write_safetensors(&mut bytes), kind, words);
        assert!(bytes.is_empty());
    }
}

#[test]
fn a_mapped_tensor_outlives_its_archive_and_never_writes_its_file() {
    let file = file_of(&[]);
    [tensor![1.0, 2.0]].save_safetensors(&file).unwrap();
    let mut x: Tensor<f32, shape![Dyn]> = map(&file).unwrap().extract("0").unwrap();
    x += 1.0;
    assert_eq!(x, tensor![2.0, 3.0]);
    assert_eq!(map(&file).unwrap().tensors["0"], tensor![1.0, 2.0].into());
}

#[test]
#[cfg(unix)]
fn a_mapped_tensor_can_be_saved_over_its_own_file() {
    let file = file_of(&[]);
    [tensor![1.0, 2.0]].save_safetensors(&file).unwrap();
    let x: Tensor<f32, shape![Dyn]> = map(&file).unwrap().extract("0").unwrap();
    [x.flip(0)].save_safetensors(&file).unwrap();
    assert_eq!(x, tensor![1.0, 2.0]);
    assert_eq!(map(&file).unwrap().tensors["0"], tensor![2.0, 1.0].into());
}
