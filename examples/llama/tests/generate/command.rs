use std::process::Command;
use std::{fs, io};

use serde_json::json;

use crate::{DOWNLOADED, RECORDED, TINY, data, ids, tiny_with};

pub fn llama(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_llama"));
    command.current_dir(data("")).args(arguments);
    command
}

/// Standard output and standard error.
#[track_caller]
pub fn run(command: &mut Command, code: i32) -> (String, String) {
    let output = command.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(code), "{err}");
    (out, err)
}

#[track_caller]
pub fn assert_refused(arguments: &[&str], code: i32, message: &str) {
    let (out, err) = run(&mut llama(arguments), code);
    assert_eq!((out.as_str(), err.lines().count()), ("", 1), "{err}");
    assert!(err.starts_with("error: ") && err.contains(message), "{err}");
}

#[test]
fn the_default_model_replies_as_in_transformers_and_stops_at_its_end_token() {
    // One download, before any command looks in the cache.
    let (vocabulary, case) = (&DOWNLOADED.1, &RECORDED["smollm"]["chat"]);
    assert!(vocabulary.is_end(*ids(&case["new"]).last().unwrap()));
    let prompt = case["prompt"].as_str().unwrap();
    assert_eq!(run(&mut llama(&["--greedy", "--json", prompt]), 0).0, format!("{}\n", case["new"]));

    let (out, err) = run(&mut llama(&["--greedy", prompt]), 0);
    assert_eq!(out, format!("{}\n", case["text"].as_str().unwrap()));
    assert!(err.starts_with("prompt tokens: 37 at ") && err.contains("; new tokens: 8 at "), "{err}");
    assert!(err.ends_with(" tokens/s\n"), "{err}");
}

#[test]
fn a_folder_and_a_gguf_file_give_the_tokens_of_transformers() {
    for model in TINY {
        for (case, flags) in [("raw", &["--raw"][..]), ("chat", &[])] {
            let case = &RECORDED["tiny"][case];
            let mut command = llama(&["--model", model, "--greedy", "--json", "--tokens", "16"]);
            let (out, _) = run(command.args(flags).arg(case["prompt"].as_str().unwrap()), 0);
            assert_eq!(out, format!("{}\n", case["new"]));
        }
    }
    assert_eq!(run(&mut llama(&["--model", "tiny", "--json", "--tokens", "0", "cat"]), 0).0, "[]\n");
}

#[test]
fn the_reported_seed_repeats_a_run() {
    let sample = |more: &[&str]| {
        run(llama(&["--model", "tiny.gguf", "--json", "--tokens", "12", "cat"]).args(more), 0)
    };
    let (out, err) = sample(&[]);
    assert_eq!(sample(&["--seed", err.split_once("; seed ").unwrap().1.trim()]).0, out);
    assert_ne!(sample(&["--seed", "1"]).0, sample(&["--seed", "2"]).0);
    let greedy = sample(&["--greedy"]).0;
    for option in ["--top-k=1", "--top-p=0", "--temperature=0"] {
        assert_eq!(sample(&[option]).0, greedy, "{option}");
    }
}

#[test]
fn the_context_bounds_the_prompt_and_the_reply() {
    let folder = tiny_with(&json!({ "model_type": "mistral", "sliding_window": 10 }));
    let (model, case) = (folder.path().to_str().unwrap(), &RECORDED["tiny"]["raw"]);
    let (out, err) = run(
        llama(&["--model", model, "--raw", "--greedy", "--json"]).arg(case["prompt"].as_str().unwrap()),
        0,
    );
    assert_eq!(ids(&out.parse().unwrap()), ids(&case["new"])[..2]);
    assert!(err.starts_with("note: stopped because the model's context of 10 tokens is full\n"), "{err}");

    let long = ["cat"; 599].join(" ");
    assert_refused(
        &["--model", "tiny.gguf", "--raw", &long],
        1,
        "has 600 tokens, but the model's context holds 600",
    );
}

#[test]
fn a_bad_argument_gets_one_line() {
    assert_refused(&[], 2, "<PROMPT>");
    assert_refused(&[""], 1, "the prompt is empty");
    assert_refused(&["--tokens", "-1", "Hi"], 2, "invalid value '-1' for '--tokens <N>'");
    assert_refused(&["--temperature", "NaN", "Hi"], 2, "expected a number, 0 or more");
    assert_refused(&["--top-p", "1.5", "Hi"], 2, "expected a number from 0 to 1");
    assert_refused(&["--raw", "--system", "Be brief.", "Hi"], 2, "cannot be used with");
    assert_refused(&["--model", "tiny", "--system", "Be brief.", "Hi"], 1, "no system message, please");
    for missing in ["gone.gguf", "./gone", "tiny/gone.gguf", "tiny/deeper/gone.gguf"] {
        assert_refused(&["--model", missing, "Hi"], 1, "is not a file, a folder, or a name on the Hub");
    }
    assert_refused(&["--model", "tiny/config.json", "Hi"], 1, "pass its folder");
    assert_refused(&["--model", "README.md", "Hi"], 1, "README.md");
}

#[test]
fn a_bad_model_gets_one_line() {
    let folder = tiny_with(&json!({ "model_type": "gemma" }));
    assert_refused(&["--model", folder.path().to_str().unwrap(), "Hi"], 1, "\"gemma\" is not supported");
    for (name, message) in [
        ("config.json", "has no config.json"),
        ("tokenizer.json", "has no tokenizer.json"),
        ("model.safetensors.index.json", "has no model.safetensors"),
        ("model-00002-of-00002.safetensors", "has no model-00002-of-00002.safetensors"),
        ("chat_template.jinja", "the model has no chat template; pass --raw"),
    ] {
        let folder = tiny_with(&json!({}));
        fs::remove_file(folder.path().join(name)).unwrap();
        assert_refused(&["--model", folder.path().to_str().unwrap(), "Hi"], 1, message);
    }
    let cut = folder.path().join("cut.gguf");
    fs::write(&cut, &fs::read(data("tiny.gguf")).unwrap()[..50_000]).unwrap();
    assert_refused(&["--model", cut.to_str().unwrap(), "Hi"], 1, "truncated");
}

#[test]
fn a_closed_pipe_is_a_quiet_exit() {
    let (reader, writer) = io::pipe().unwrap();
    drop(reader);
    assert_eq!(run(llama(&["--model", "tiny.gguf", "cat"]).stdout(writer), 0).1, "");
}
