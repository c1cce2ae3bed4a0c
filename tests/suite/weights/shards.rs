//! Safetensors in several files.
#![allow(unsafe_code)]

use std::path::{Path, PathBuf};

use serde_json::json;
use tenshape::ErrorKind;
use tenshape::prelude::*;

#[derive(Debug, PartialEq, Tensors)]
struct Ends {
    a: Tensor<i32, shape![1]>,
    c: Tensor<i32, shape![1]>,
}

/// Writes two shards, and an index with this text.
fn checkpoint(folder: &Path, index: impl ToString) -> PathBuf {
    for (shard, tensors) in [("one", &[("a", 1), ("c", 3)][..]), ("two", &[("b", 2)])] {
        let mut archive = Archive::new();
        tensors.iter().for_each(|&(name, value)| archive.insert(name, &tensor![value]).unwrap());
        archive.metadata.insert(shard.into(), "pt".into());
        archive.save_safetensors(folder.join(shard)).unwrap();
    }
    let path = folder.join("model.safetensors.index.json");
    std::fs::write(&path, index.to_string()).unwrap();
    path
}

fn index(shard_of_b: &str) -> serde_json::Value {
    json!({ "metadata": { "total_size": 12 }, "weight_map": { "a": "one", "b": shard_of_b, "c": "one" } })
}

#[test]
fn an_index_loads_as_one_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = checkpoint(folder.path(), index("two"));
    // SAFETY: nothing else knows of these files.
    let mapped = unsafe { Archive::map_safetensors(&path) };
    for archive in [Archive::load_safetensors(&path).unwrap(), mapped.unwrap()] {
        assert!(archive.tensors.values().eq(&[1, 2, 3].map(|value| AnyTensor::from(tensor![value]))));
        assert!(archive.metadata.keys().eq(["one", "two"]));
    }
}

#[test]
fn a_struct_opens_only_the_shards_that_it_needs() {
    let folder = tempfile::tempdir().unwrap();
    let path = checkpoint(folder.path(), index("absent"));
    assert_eq!(Ends::load_safetensors(path).unwrap(), Ends { a: tensor![1], c: tensor![3] });
}

#[test]
fn faults_name_the_tensor_and_the_shard() {
    let folder = tempfile::tempdir().unwrap();
    let outside = "is not a file in the index's folder";
    let absolute = folder.path().join("two");
    for (text, kind, words) in [
        (index("absent").to_string(), ErrorKind::Io, "tensor `b`: shard `absent`: "),
        (
            index("one").to_string(),
            ErrorKind::Format,
            "tensor `b`: the index places it in shard `one`, which lacks it",
        ),
        (index("model.safetensors.index.json").to_string(), ErrorKind::Format, "not a safetensors file"),
        (index("../two").to_string(), ErrorKind::Format, outside),
        (index("inner/../../two").to_string(), ErrorKind::Format, outside),
        (index(absolute.to_str().unwrap()).to_string(), ErrorKind::Format, outside),
        (index("").to_string(), ErrorKind::Format, outside),
        ("{}".into(), ErrorKind::Format, "it has no `weight_map`"),
        (r#"{"weight_map": {"a": 1}}"#.into(), ErrorKind::Format, "malformed `weight_map`"),
        (r#"{"weight_map": {"a""#.into(), ErrorKind::Format, "malformed index"),
        ("<html>".into(), ErrorKind::Format, "as a failed download leaves"),
    ] {
        let error = Archive::load_safetensors(checkpoint(folder.path(), text)).unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(words), "{error}");
    }
}
