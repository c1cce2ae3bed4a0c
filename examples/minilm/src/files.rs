//! Where the model's files are: in a folder, or in the cache of the Hugging Face Hub.

use std::path::{Path, PathBuf};

use anyhow::Result;
use hub::Source;

/// The two files that the model needs.
pub struct Files {
    /// `tokenizer.json`.
    pub tokenizer: PathBuf,
    /// `model.safetensors`.
    pub weights: PathBuf,
}

impl Files {
    /// Finds the files in `folder`, and fails if it lacks one.
    pub fn in_folder(folder: &Path) -> Result<Self> {
        Self::find(Some(folder))
    }

    /// Finds the files in the cache that all Hugging Face clients share, and downloads those that it lacks.
    pub fn from_hub() -> Result<Self> {
        Self::find(None)
    }

    fn find(folder: Option<&Path>) -> Result<Self> {
        let source = Source::new("sentence-transformers/all-MiniLM-L6-v2", folder)?;
        Ok(Self { tokenizer: source.file("tokenizer.json")?, weights: source.file("model.safetensors")? })
    }
}
