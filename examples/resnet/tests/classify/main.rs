//! These tests run the real model, which they download if the Hugging Face cache lacks it.

mod command;
mod logits;
mod photos;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use resnet::Files;

static FILES: LazyLock<Files> = LazyLock::new(|| Files::find(None).unwrap());

fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(name)
}
