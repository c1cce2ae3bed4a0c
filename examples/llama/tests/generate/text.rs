use llama::{Template, Vocabulary};
use serde_json::{Value, json};

use crate::{DOWNLOADED, RECORDED, SMOLLM, TINY, data, gguf_of, ids, open, read_json};

/// The piece of text for each token, and then the rest.
fn pieces(vocabulary: &Vocabulary, before: &[u32], ids: &[u32]) -> Vec<String> {
    let mut stream = vocabulary.stream(before);
    let mut pieces: Vec<_> = ids.iter().map(|&id| stream.push(id).unwrap()).collect();
    pieces.push(stream.finish().unwrap());
    pieces
}

#[track_caller]
fn assert_prompts(vocabulary: &Vocabulary, cases: &Value) {
    let [raw, chat] = ["raw", "chat"].map(|case| cases[case]["prompt"].as_str().unwrap());
    assert_eq!(vocabulary.encode_raw(raw).unwrap(), ids(&cases["raw"]["ids"]));
    let chat = vocabulary.template.as_ref().unwrap().render(None, chat).unwrap();
    assert_eq!(vocabulary.encode_chat(&chat).unwrap(), ids(&cases["chat"]["ids"]));
}

#[test]
fn prompts_get_the_tokens_that_transformers_gives() {
    assert_prompts(&DOWNLOADED.1, &RECORDED["smollm"]);
    for name in TINY {
        let (_, vocabulary) = open(&data(name));
        assert_prompts(&vocabulary, &RECORDED["tiny"]);
        for case in RECORDED["tiny"]["texts"].as_array().unwrap() {
            assert_eq!(
                vocabulary.encode_raw(case["text"].as_str().unwrap()).unwrap(),
                ids(&case["ids"]),
                "{name}"
            );
        }
        assert_eq!([0, 1, 2, 3].map(|id| vocabulary.is_end(id)), [false, false, true, false]);
    }
}

#[test]
fn byte_level_metadata_gives_the_tokenizer_that_it_was_made_from() {
    let own = &DOWNLOADED.1;
    let layout = read_json(&hub::Source::new(SMOLLM, None).unwrap().file("tokenizer.json").unwrap());
    let mut tokens: Vec<_> = layout["model"]["vocab"].as_object().unwrap().iter().collect();
    tokens.sort_by_key(|(_, id)| id.as_u64());
    let special = layout["added_tokens"].as_array().unwrap().len();
    let built = Vocabulary::from_gguf(&gguf_of(&json!({
        "tokenizer.ggml.model": "gpt2",
        "tokenizer.ggml.pre": "smollm",
        "tokenizer.ggml.tokens": Vec::from_iter(tokens.iter().map(|(token, _)| token)),
        "tokenizer.ggml.token_type": Vec::from_iter((0..tokens.len()).map(|id| if id < special { 3 } else { 1 })),
        "tokenizer.ggml.merges": layout["model"]["merges"],
        "tokenizer.ggml.bos_token_id": 1,
    })))
    .unwrap();

    let text = "I've  paid   $1,234.50\n\n\tfor naïve 日本語 🦀<|im_end|> ";
    let encoded = built.encode_raw(text).unwrap();
    assert_eq!(encoded, own.encode_raw(text).unwrap());
    assert_eq!(pieces(&built, &[], &encoded).concat(), text.replace("<|im_end|>", ""));
    assert!(built.is_end(2) && built.template.is_none());
    let [assumed, real] = [built.chat_ml(), own.template.clone()].map(Option::unwrap);
    assert_eq!(
        assumed.render(Some("Be brief."), "Hi").unwrap(),
        real.render(Some("Be brief."), "Hi").unwrap()
    );
}

#[test]
fn another_kind_of_tokenizer_is_refused_by_name() {
    for (model, message) in
        [("bert", "the tokenizer \"bert\" is not"), ("gpt2", "the pre-tokenizer \"viking\" is not")]
    {
        let metadata = json!({ "tokenizer.ggml.model": model, "tokenizer.ggml.pre": "viking", "tokenizer.ggml.tokens": ["a"] });
        let error = Vocabulary::from_gguf(&gguf_of(&metadata)).err().unwrap().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn a_stream_gives_whole_characters_and_keeps_spaces() {
    for name in TINY {
        let (_, vocabulary) = open(&data(name));
        let encoded = vocabulary.encode_chat("the cat\n🦀 sat").unwrap();
        assert_eq!(pieces(&vocabulary, &[], &encoded), ["the", " cat", "\n", "", "", "", "🦀", " sat", ""]);
        assert_eq!(pieces(&vocabulary, &encoded[..1], &encoded[1..2]), [" cat", ""]);
        // The crab is cut short, by the end and by another word.
        assert_eq!(pieces(&vocabulary, &[], &encoded[..4]).concat(), "the cat\n");
        assert_eq!(
            pieces(&vocabulary, &[], &[&encoded[..4], &encoded[7..]].concat()).concat(),
            "the cat\n\u{FFFD} sat"
        );
    }
}

#[test]
fn a_template_can_ask_for_the_date() {
    let source = "{{ strftime_now('%Y') | int > 2000 }}".to_owned();
    let template = Template { source, bos_token: String::new(), eos_token: String::new() };
    assert_eq!(template.render(None, "Hi").unwrap().to_lowercase(), "true");
}
