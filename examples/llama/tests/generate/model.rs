#![allow(unsafe_code)]

use std::path::Path;

use llama::{Config, Llama};
use serde_json::json;
use tenshape::prelude::*;

use crate::{DOWNLOADED, RECORDED, TINY, data, gguf_of, ids, tiny_with};

fn map(path: &Path) -> llama::Result<Llama> {
    // SAFETY: no test writes to the files of a model that it has opened.
    unsafe { Llama::map(path) }
}

#[track_caller]
fn assert_near(found: &[f32], wanted: &[f32]) {
    assert_eq!(found.len(), wanted.len());
    for (found, wanted) in found.iter().zip(wanted) {
        assert!((found - wanted).abs() < 2e-4, "{found} is not {wanted}");
    }
}

#[test]
fn greedy_tokens_of_smollm_are_those_of_transformers() {
    let (model, case) = (&DOWNLOADED.0, &RECORDED["smollm"]["raw"]);
    let (mut cache, mut unread) = (model.cache(), ids(&case["ids"]));
    for wanted in ids(&case["new"]) {
        unread = vec![model.logits(&unread, &mut cache).argmax().item() as u32];
        assert_eq!(unread, [wanted]);
    }
}

#[test]
fn logits_of_a_long_text_are_those_of_transformers_however_it_is_fed() {
    let case = &RECORDED["tiny"]["long"];
    let (text, logits) =
        (ids(&case["ids"]), serde_json::from_value::<Vec<f32>>(case["logits"].clone()).unwrap());
    for name in TINY {
        let model = map(&data(name)).unwrap();
        let (all, mut cache) = (model.all_logits(&text, &mut model.cache()), model.cache());
        for (position, wanted) in
            ids(&case["positions"]).into_iter().zip(logits.chunks(model.config().vocabulary))
        {
            let position = position as usize;
            assert_near(&all.slice(s![position]).to_vec(), wanted);
            assert_near(&model.logits(&text[..=position], &mut model.cache()).to_vec(), wanted);
            assert_near(&model.logits(&text[cache.position()..=position], &mut cache).to_vec(), wanted);
        }
        assert_eq!(cache.position(), text.len());
    }
}

#[test]
fn the_older_form_of_the_rope_settings_means_the_same() {
    let scaling = json!({
        "type": "llama3", "factor": 8, "low_freq_factor": 1, "high_freq_factor": 4, "original_max_position_embeddings": 64
    });
    let older = tiny_with(&json!({ "rope_parameters": null, "rope_theta": 500, "rope_scaling": scaling }));
    let unscaled = tiny_with(&json!({ "rope_parameters": null, "rope_theta": 500 }));
    let [newer, older, unscaled] = [&data("tiny"), older.path(), unscaled.path()].map(|path| {
        let model = map(path).unwrap();
        model.logits(&[5, 6, 7, 8], &mut model.cache())
    });
    assert_eq!(older, newer);
    assert_ne!(unscaled, newer);
}

#[test]
fn another_kind_of_model_is_refused_by_name() {
    for (changes, message) in [
        (json!({ "model_type": "gpt2" }), "config.json: the architecture \"gpt2\" is not supported"),
        (json!({ "hidden_act": "gelu" }), "the activation \"gelu\" is not supported"),
        (json!({ "attention_bias": true }), "`attention_bias` is not supported"),
        (json!({ "quantization_config": {} }), "`quantization_config` is not supported"),
        (json!({ "rope_scaling": { "rope_type": "yarn" } }), "the rope scaling \"yarn\" is not supported"),
        (
            json!({ "rope_scaling": { "rope_type": "linear", "factor": 0 } }),
            "frequencies that are not finite",
        ),
        (json!({ "hidden_size": null }), "`hidden_size` is missing"),
        (json!({ "hidden_size": -1 }), "`hidden_size` is -1, not a whole number"),
        (json!({ "num_attention_heads": 0 }), "the number of heads cannot be 0"),
        (json!({ "num_key_value_heads": 3 }), "4 heads cannot share 3 heads"),
        (json!({ "head_dim": 8 }), "q_proj.weight\" has shape [64, 32], but the configuration says [32, 32]"),
        (
            json!({ "num_hidden_layers": 4_000_000_000u32 }),
            "\"model.layers.2.input_layernorm.weight\" is missing",
        ),
        (json!({ "num_hidden_layers": 1 }), "\"model.layers.1.input_layernorm.weight\" is not supported"),
    ] {
        let error = map(tiny_with(&changes).path()).err().unwrap().to_string();
        assert!(error.contains(message), "{error}");
    }
    for (metadata, message) in [
        (json!({ "general.architecture": "qwen2" }), "the architecture \"qwen2\" is not supported"),
        (json!({ "general.architecture": "llama", "llama.expert_count": 8 }), "a mixture of experts"),
        (json!({ "general.architecture": "llama", "llama.rope.scaling.type": "yarn" }), "scaling \"yarn\""),
    ] {
        let error = Llama::from_gguf(&gguf_of(&metadata)).err().unwrap().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn an_untied_output_must_be_there() {
    let mut archive = Archive::load_safetensors(data("tiny/model.safetensors.index.json")).unwrap();
    archive.tensors.remove("lm_head.weight");
    let error =
        Llama::from_archive(Config::load(&data("tiny/config.json")).unwrap(), &archive).err().unwrap();
    assert_eq!(error.to_string(), "the tensor \"lm_head.weight\" is missing");
}
