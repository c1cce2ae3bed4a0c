//! These tests run the real model, which they download if the Hugging Face cache lacks it.

mod command;
mod embeddings;
mod gradient;

use std::sync::LazyLock;

use minilm::Files;
use serde::Deserialize;
use tenshape::prelude::*;

static FILES: LazyLock<Files> = LazyLock::new(|| Files::from_hub().unwrap());

/// A line of `tests/data`.
#[derive(Deserialize)]
struct Record {
    text: String,
    input_ids: Vec<u32>,
    embedding: Vec<f32>,
}

fn records(lines: &str) -> Vec<Record> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn sentences() -> [Record; 6] {
    records(include_str!("../data/sentences.jsonl")).try_into().ok().unwrap()
}

/// The empty sentence, and one that is too long.
fn edges() -> [Record; 2] {
    records(include_str!("../data/edges.jsonl")).try_into().ok().unwrap()
}

#[track_caller]
fn assert_recorded<'a, N: Dim>(
    embeddings: &Tensor<f32, shape![N, 384]>,
    records: impl IntoIterator<Item = &'a Record>,
) {
    let recorded: Vec<f32> = records.into_iter().flat_map(|record| record.embedding.clone()).collect();
    assert_close!(
        embeddings,
        Tensor::from_vec(embeddings.shape(), recorded).unwrap(),
        rtol = 0.0,
        atol = 1e-4
    );
}
