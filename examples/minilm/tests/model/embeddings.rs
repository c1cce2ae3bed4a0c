use std::sync::LazyLock;

use minilm::{Embedder, Tokens};

use crate::{FILES, assert_recorded, edges, sentences};

pub static EMBEDDER: LazyLock<Embedder> = LazyLock::new(|| Embedder::load(&FILES).unwrap());

#[test]
fn token_ids_are_those_of_transformers() {
    for record in sentences().iter().chain(&edges()) {
        assert_eq!(EMBEDDER.tokenize(&[&record.text]).unwrap()[0].get_ids(), record.input_ids);
    }
}

#[test]
fn a_sentence_overflows_only_past_256_tokens() {
    let encodings = EMBEDDER.tokenize(&[&"a ".repeat(254), &"a ".repeat(255)]).unwrap();
    let seen: Vec<_> = encodings.iter().map(|one| (one.len(), one.get_overflowing().is_empty())).collect();
    assert_eq!(seen, [(256, true), (256, false)]);
}

#[test]
fn each_sentence_alone_matches_pytorch() {
    for record in sentences().iter().chain(&edges()) {
        assert_recorded(&EMBEDDER.model.embed(&Tokens::padded(&[&record.input_ids])), [record]);
    }
}

#[test]
fn one_padded_batch_matches_pytorch() {
    let records = sentences();
    let tokens = Tokens::padded(&records.each_ref().map(|record| &record.input_ids[..]));
    assert_recorded(&EMBEDDER.model.embed(&tokens), &records);
}

#[test]
fn many_batches_keep_the_order_of_the_sentences() {
    let records = sentences();
    let many: Vec<_> = records[..5].iter().cycle().take(35).collect();
    let texts: Vec<&str> = many.iter().map(|record| &*record.text).collect();
    assert_recorded(&EMBEDDER.embed(&EMBEDDER.tokenize(&texts).unwrap()), many);
}
