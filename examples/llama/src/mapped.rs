//! Mapping a model's files into memory.
#![allow(unsafe_code)]

use std::path::Path;

use tenshape::{Archive, Gguf};

use crate::config::Config;
use crate::error::{Result, within};
use crate::model::Llama;

/// The weights of a checkpoint in one file.
pub(crate) const SINGLE: &str = "model.safetensors";
/// The list of the files of a sharded checkpoint.
pub(crate) const INDEX: &str = "model.safetensors.index.json";

impl Llama {
    /// Maps a GGUF file, or a folder with `config.json` and single or sharded safetensors.
    ///
    /// # Safety
    ///
    /// While the model lives, no program may write to the files of its weights or truncate them.
    pub unsafe fn map(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if !path.is_dir() {
            // SAFETY: the caller promises that the file does not change.
            let file = unsafe { Gguf::map(path) }?;
            return within(path.display(), || Self::from_gguf(&file));
        }
        let config = Config::load(&path.join("config.json"))?;
        let weights = [SINGLE, INDEX].map(|name| path.join(name)).into_iter().find(|file| file.is_file());
        let weights = weights.ok_or_else(|| format!("{} has no {SINGLE} or {INDEX}", path.display()))?;
        // SAFETY: the caller promises that the files do not change.
        let archive = unsafe { Archive::map_safetensors(&weights) }?;
        within(weights.display(), || Self::from_archive(config, &archive))
    }
}
