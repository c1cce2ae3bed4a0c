//! These tests run the real model, which they download if the Hugging Face cache lacks it.

mod command;
mod files;
mod model;

use std::path::{Path, PathBuf};

use serde::Deserialize;

/// An entry of `tests/data/recorded.json`.
#[derive(Deserialize)]
struct Record {
    file: String,
    frames: Vec<usize>,
    features: Vec<f32>,
    positions: Vec<usize>,
    encoded: Vec<f32>,
    tokens: Vec<u32>,
    text: String,
}

impl Record {
    fn path(&self) -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(&self.file)
    }

    fn samples(&self) -> Vec<f32> {
        whisper::read_wav(&self.path()).unwrap()
    }
}

/// The English clip and the German one.
fn records() -> [Record; 2] {
    serde_json::from_str(include_str!("../data/recorded.json")).unwrap()
}
