//! The model, its tokenizers and the command, against what transformers gives. SmolLM2 is downloaded on the first run.

mod command;
mod fine_tuning;
mod model;
mod sampling;
mod text;

use std::fs;
use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use llama::{Files, Llama, Vocabulary};
use serde_json::Value;
use tempfile::TempDir;
use tenshape::Gguf;

const SMOLLM: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";
/// One model in two formats.
const TINY: [&str; 2] = ["tiny", "tiny.gguf"];

static RECORDED: LazyLock<Value> = LazyLock::new(|| read_json(&data("recorded.json")));
static DOWNLOADED: LazyLock<(Llama, Vocabulary)> = LazyLock::new(|| open(Path::new(SMOLLM)));

fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(name)
}

fn read_json(path: &Path) -> Value {
    fs::read_to_string(path).unwrap().parse().unwrap()
}

fn ids(list: &Value) -> Vec<u32> {
    serde_json::from_value(list.clone()).unwrap()
}

#[allow(unsafe_code)]
fn open(model: &Path) -> (Llama, Vocabulary) {
    // SAFETY: no test writes to the files of a model that it has opened.
    unsafe { Files::find(model).unwrap().map() }.unwrap()
}

/// A copy of the tiny checkpoint, with some keys of its `config.json` replaced.
fn tiny_with(changes: &Value) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for entry in fs::read_dir(data("tiny")).unwrap().map(Result::unwrap) {
        fs::copy(entry.path(), folder.path().join(entry.file_name())).unwrap();
    }
    let mut config = read_json(&data("tiny/config.json"));
    config.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    fs::write(folder.path().join("config.json"), config.to_string()).unwrap();
    folder
}

/// A GGUF file of metadata alone: strings, `i32`s, and arrays of either.
fn gguf_of(metadata: &Value) -> Gguf {
    fn kind(value: &Value) -> [u8; 4] {
        u32::to_le_bytes(match value {
            Value::String(_) => 8,
            Value::Array(_) => 9,
            _ => 5,
        })
    }
    fn write(out: &mut Vec<u8>, value: &Value) {
        let count = |count: usize| (count as u64).to_le_bytes();
        match value {
            Value::String(text) => out.extend([&count(text.len()), text.as_bytes()].concat()),
            Value::Array(members) => {
                out.extend([&kind(&members[0])[..], &count(members.len())].concat());
                members.iter().for_each(|member| write(out, member));
            }
            number => out.extend((number.as_i64().unwrap() as i32).to_le_bytes()),
        }
    }
    let metadata = metadata.as_object().unwrap();
    let mut out = [&b"GGUF\x03\0\0\0"[..], &[0; 8], &(metadata.len() as u64).to_le_bytes()].concat();
    for (key, value) in metadata {
        write(&mut out, &key.as_str().into());
        out.extend(kind(value));
        write(&mut out, value);
    }
    out.resize(out.len().next_multiple_of(32), 0);
    Gguf::read(Cursor::new(out)).unwrap()
}
