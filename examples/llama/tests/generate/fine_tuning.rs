use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};
use tenshape::prelude::*;

use crate::command::{assert_refused, llama, run};
use crate::{TINY, data, read_json};

const WEIGHTS: &str = "adapter_model.safetensors";
const SETTINGS: &str = "adapter_config.json";

static PEFT: LazyLock<Value> = LazyLock::new(|| read_json(&data("lora.json")));

fn text() -> &'static str {
    PEFT["text"].as_str().unwrap()
}

/// Trains on the recorded text, and returns the adapter's folder, the losses and standard error.
fn train(model: &str, options: &[&str]) -> (TempDir, Vec<f64>, String) {
    let folder = tempdir().unwrap();
    let file = folder.path().join("text.txt");
    fs::write(&file, text()).unwrap();
    let mut command = llama(&["--model", model, "--json"]);
    let (out, err) = run(command.arg("--train").arg(file).arg("--save").arg(folder.path()).args(options), 0);
    (folder, serde_json::from_str(&out).unwrap(), err)
}

fn continuation(model: &str, adapter: &Path, prompt: &str) -> Value {
    let mut command = llama(&["--model", model, "--raw", "--greedy", "--json", "--tokens", "8", prompt]);
    run(command.arg("--adapter").arg(adapter), 0).0.parse().unwrap()
}

/// A copy of the recorded adapter, with some settings replaced and its weights changed.
fn adapter_with(changes: &Value, change: impl FnOnce(&mut Archive)) -> TempDir {
    let (folder, mut settings) = (tempdir().unwrap(), read_json(&data("adapter").join(SETTINGS)));
    settings.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    fs::write(folder.path().join(SETTINGS), settings.to_string()).unwrap();
    let mut archive = Archive::load_safetensors(data("adapter").join(WEIGHTS)).unwrap();
    change(&mut archive);
    archive.save_safetensors(folder.path().join(WEIGHTS)).unwrap();
    folder
}

#[test]
fn the_first_losses_are_those_of_peft_in_either_format() {
    let wanted: Vec<f64> = serde_json::from_value(PEFT["losses"].clone()).unwrap();
    let (epochs, rate) = (wanted.len().to_string(), PEFT["rate"].to_string());
    for model in TINY {
        let (folder, found, _) =
            train(model, &["--adapter", "adapter", "--epochs", &epochs, "--rate", &rate]);
        assert_eq!(found.len(), wanted.len());
        assert!(found.iter().zip(&wanted).all(|(a, b)| (a - b).abs() < 2e-5), "{found:?} are not {wanted:?}");
        let [ours, theirs] = [folder.path(), &data("adapter")]
            .map(|folder| Archive::load_safetensors(folder.join(WEIGHTS)).unwrap());
        assert!(ours.tensors.keys().eq(theirs.tensors.keys()));
    }
}

#[test]
fn an_adapter_of_peft_gives_its_tokens_in_either_format() {
    for model in TINY {
        assert_eq!(continuation(model, &data("adapter"), text()), PEFT["new"]);
    }
    let stabilised = adapter_with(&json!({ "use_rslora": true, "lora_alpha": 5.0 / 2f64.sqrt() }), |_| {});
    assert_eq!(continuation("tiny", stabilised.path(), text()), PEFT["new"]);
}

#[test]
fn a_new_adapter_learns_the_text() {
    let (folder, losses, err) = train("tiny.gguf", &["--epochs", "40", "--rate", "0.02", "--seed", "1"]);
    // The final norm and the output are frozen, which bounds the logits and keeps the loss above about 0.5.
    assert!(losses[0] > 5.0 && losses[39] < 1.0, "{losses:?}");
    assert!(
        err.starts_with(&format!("epoch 1: mean loss {:.4}\n", losses[0])) && err.ends_with("; seed 1\n"),
        "{err}"
    );
    let start = "the cat sat on";
    assert_eq!(continuation("tiny", folder.path(), start), json!(PEFT["ids"].as_array().unwrap()[5..13]));
}

#[test]
fn windows_cover_the_text_in_an_order_that_the_seed_repeats() {
    let run = |seed| train("tiny.gguf", &["--epochs", "1", "--window", "5", "--rank", "1", "--seed", seed]);
    let ((_, losses, err), predicted) = (run("1"), PEFT["ids"].as_array().unwrap().len() - 1);
    assert_eq!(losses.len(), predicted.div_ceil(5));
    assert!(err.contains(&format!("; tokens: {predicted} at ")), "{err}");
    assert_eq!(run("1").1, losses);
    assert_ne!(run("2").1, losses);
}

#[test]
fn an_adapter_may_leave_weights_and_layers_out() {
    let is_kept = |name: &str| name.contains("layers.1.self_attn.v_proj");
    let part = adapter_with(&json!({}), |archive| archive.tensors.retain(|name, _| is_kept(name)));
    let zeroed = adapter_with(&json!({}), |archive| {
        for (_, tensor) in archive.tensors.iter_mut().filter(|(name, _)| !is_kept(name)) {
            *tensor = Tensor::<f32, _>::zeros(tensor.dims()).into();
        }
    });
    let [(saved, part, _), (_, zeroed, _)] =
        [&part, &zeroed].map(|start| train("tiny", &["--adapter", start.path().to_str().unwrap()]));
    assert!(part.iter().zip(&zeroed).all(|(a, b)| (a - b).abs() < 1e-5), "{part:?} are not {zeroed:?}");
    let settings = read_json(&saved.path().join(SETTINGS));
    assert_eq!(settings["target_modules"], json!(["model.layers.1.self_attn.v_proj"]));
}

#[test]
fn a_bad_adapter_gets_one_line() {
    let refused = |folder: TempDir, message| {
        assert_refused(&["--model", "tiny", "--adapter", folder.path().to_str().unwrap(), "Hi"], 1, message);
    };
    refused(tempdir().unwrap(), SETTINGS);
    refused(adapter_with(&json!({ "peft_type": "IA3" }), |_| {}), "the peft_type is \"IA3\"");
    refused(adapter_with(&json!({ "use_dora": true }), |_| {}), "use_dora is not supported");
    refused(adapter_with(&json!({ "init_lora_weights": "pissa" }), |_| {}), "\"pissa\" is not supported");
    refused(
        adapter_with(&json!({ "r": 4 }), |_| {}),
        "has shape [2, 64], but the model and the rank need [4, 64]",
    );
    refused(adapter_with(&json!({}), |archive| archive.tensors.clear()), "has no tensors");
    refused(adapter_with(&json!({}), |archive| _ = archive.tensors.pop_first()), "lora_A.weight` is missing");
    let stray = |archive: &mut Archive| archive.insert("lm_head.weight", &tensor![1.0]).unwrap();
    refused(adapter_with(&json!({}), stray), "no place for the tensor \"lm_head.weight\"");
}

#[test]
fn a_bad_option_of_training_gets_one_line() {
    let folder = tempdir().unwrap();
    let [empty, out] = ["empty.txt", "out"].map(|name| folder.path().join(name).to_str().unwrap().to_owned());
    fs::write(&empty, "").unwrap();
    let refused = |file, more: &[&str], code, message| {
        assert_refused(
            &[&["--model", "tiny.gguf", "--train", file, "--save", &out], more].concat(),
            code,
            message,
        );
    };
    refused("gone.txt", &[], 1, "cannot read gone.txt");
    refused(&empty, &[], 1, "training needs at least 2 tokens, but the text has 1");
    refused("lora.json", &["--rank", "0"], 1, "the rank is 0, but must be from 1 to the model's width, 32");
    refused("lora.json", &["--rate", "1e38", "--window", "4"], 1, "try a lower learning rate");
    refused("lora.json", &["--window", "0"], 2, "invalid value '0' for '--window <N>'");
    refused("lora.json", &["Hi"], 2, "cannot be used with");
    assert_refused(&["--train", "lora.json"], 2, "--save <FOLDER>");
    assert_refused(&["--epochs", "2", "Hi"], 2, "cannot be used with");
}
