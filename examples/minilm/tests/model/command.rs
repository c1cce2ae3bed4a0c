use std::net::TcpListener;
use std::path::Path;
use std::process::Command;
use std::{fs, io, thread};

use tempfile::{TempDir, tempdir};
use tenshape::prelude::*;

use crate::{FILES, assert_recorded, edges, sentences};

fn minilm(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_minilm"));
    command.args(arguments);
    command
}

fn with_model(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = minilm(arguments);
    command.arg("--model").arg(folder);
    command
}

fn cached_folder() -> &'static Path {
    FILES.weights.parent().unwrap()
}

/// Standard output and standard error.
#[track_caller]
fn run(command: &mut Command, code: i32) -> (String, String) {
    let output = command.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(code), "{err}");
    (out, err)
}

#[track_caller]
fn assert_refused(command: &mut Command, code: i32, words: &[&str]) {
    let (out, err) = run(command, code);
    assert!(out.is_empty() && words.iter().all(|word| err.contains(word)), "{out}{err}");
}

/// Points the command at a hub that hangs up on every caller.
fn without_network(command: &mut Command) -> &mut Command {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || listener.incoming().for_each(drop));
    command
        .env("HF_ENDPOINT", endpoint)
        .env("NO_PROXY", "127.0.0.1")
        .env("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
}

fn folder_with_tokenizer() -> TempDir {
    let folder = tempdir().unwrap();
    fs::copy(&FILES.tokenizer, folder.path().join("tokenizer.json")).unwrap();
    folder
}

#[test]
fn similarities_come_as_a_table() {
    let [cat, kitten, rates, ..] = sentences();
    let (out, err) = run(&mut with_model(cached_folder(), &[&cat.text, &kitten.text, &rates.text]), 0);
    let table = [
        r#"       1      2      3"#,
        r#"1  1.000  0.524 -0.000  "The cat sleeps on the warm windowsill.""#,
        r#"2  0.524  1.000  0.075  "A kitten is napping in the sun.""#,
        r#"3 -0.000  0.075  1.000  "Interest rates rose by half a point.""#,
    ];
    assert_eq!((out, err), (table.join("\n") + "\n", String::new()));
}

#[test]
fn json_is_alone_on_standard_output() {
    let [empty, long] = edges();
    let (out, err) = run(&mut with_model(cached_folder(), &["--json", &long.text, &empty.text]), 0);
    let rows: Vec<Vec<f32>> = serde_json::from_str(&out).unwrap();
    assert_recorded::<Dyn>(&Tensor::try_from(rows).unwrap(), [&long, &empty]);
    assert_eq!(err, "note: sentence 1 is cut to its first 256 tokens\n");
}

#[test]
fn the_gpu_matches_pytorch() {
    let records = sentences();
    let mut command = with_model(cached_folder(), &["--gpu", "--json"]);
    let (out, err) = run(command.args(records.iter().map(|record| &record.text)), 0);
    let rows: Vec<Vec<f32>> = serde_json::from_str(&out).unwrap();
    assert_recorded::<Dyn>(&Tensor::try_from(rows).unwrap(), &records);
    assert!(err.contains("note: running on "), "{err}");
}

#[test]
fn help_names_the_options() {
    let (out, _) = run(&mut minilm(&["--help"]), 0);
    assert!(out.contains("--json") && out.contains("--model <DIR>"), "{out}");
}

#[test]
fn a_sentence_is_required() {
    assert_refused(&mut minilm(&["--json"]), 2, &["required", "<SENTENCE>"]);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (_, closed) = io::pipe().unwrap();
    assert_eq!(run(with_model(cached_folder(), &["Ok"]).stdout(closed), 0).1, "");
}

#[test]
fn a_cached_model_needs_no_network() {
    assert!(FILES.weights.is_file());
    assert_eq!(run(without_network(&mut minilm(&["Ok"])), 0).0, "       1\n1  1.000  \"Ok\"\n");
}

#[test]
fn a_failed_download_suggests_a_folder() {
    let (cache, mut command) = (tempdir().unwrap(), minilm(&["Ok"]));
    without_network(&mut command).env("HF_HUB_CACHE", cache.path());
    assert_refused(&mut command, 1, &["cannot download tokenizer.json", "--model DIR"]);
}

#[test]
fn a_missing_folder_or_file_is_named() {
    let folder = folder_with_tokenizer();
    assert_refused(&mut with_model(&folder.path().join("gone"), &["Ok"]), 1, &["gone is not a folder"]);
    assert_refused(&mut with_model(folder.path(), &["Ok"]), 1, &["has no model.safetensors"]);
}

#[test]
fn another_tokenizer_is_refused() {
    let folder = tempdir().unwrap();
    let tokenizer = r#"{"model": {"type": "WordLevel", "vocab": {"a": 0, "?": 1}, "unk_token": "?"}}"#;
    fs::write(folder.path().join("tokenizer.json"), tokenizer).unwrap();
    fs::write(folder.path().join("model.safetensors"), "").unwrap();
    assert_refused(&mut with_model(folder.path(), &["Ok"]), 1, &["tokenizer.json", "2 tokens, not 30522"]);
}

#[test]
fn other_weights_are_refused() {
    let folder = folder_with_tokenizer();
    let path = folder.path().join("model.safetensors");
    let refused = |words: &[&str]| assert_refused(&mut with_model(folder.path(), &["Ok"]), 1, words);

    fs::write(&path, "<html>Not found</html>").unwrap();
    refused(&["cannot load the weights", "model.safetensors"]);

    let mut archive = Archive::new();
    archive.insert("embeddings.LayerNorm.bias", &Tensor::<f32, _>::zeros(shape![768])).unwrap();
    archive.save_safetensors(&path).unwrap();
    refused(&["`embeddings.LayerNorm.bias`", "[768]", "`embeddings.word_embeddings.weight` is missing"]);

    // As in all-MiniLM-L12-v2, every shape fits.
    let mut archive = Archive::load_safetensors(&FILES.weights).unwrap();
    for (name, tensor) in archive.tensors.clone() {
        archive.tensors.insert(name.replace("layer.5", "layer.6"), tensor);
    }
    archive.save_safetensors(&path).unwrap();
    refused(&["holds 7 layers"]);
}
