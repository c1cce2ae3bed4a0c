//! Finds a model's files: in a folder, or in the cache of the Hugging Face Hub, into which it downloads them.

mod progress;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hf_hub::{HFClientSync, HFError, HFResult, split_id};

use crate::progress::Bar;

/// Where the files of one model come from.
pub struct Source {
    id: String,
    folder: Option<PathBuf>,
}

impl Source {
    /// Takes the model's name on the Hub, `owner/name`. With a `folder`, the files are read from there and nothing is
    /// downloaded. Without one they come from the cache that all Hugging Face clients share.
    pub fn new(id: &str, folder: Option<&Path>) -> Result<Self> {
        let (owner, name) = split_id(id);
        let is_word = |word: &str| {
            !word.is_empty()
                && word.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter))
        };
        ensure!(
            is_word(owner) && is_word(name),
            "{id:?} is not a model's name, which has the form owner/name"
        );
        if let Some(folder) = folder {
            ensure!(folder.is_dir(), "{} is not a folder", folder.display());
        }
        Ok(Self { id: id.to_owned(), folder: folder.map(Path::to_owned) })
    }

    /// Returns the path of a file that the model must have, after downloading it if need be.
    pub fn file(&self, name: &str) -> Result<PathBuf> {
        self.optional_file(name)?.with_context(|| match &self.folder {
            Some(folder) => format!("{} has no {name}; copy it from {}", folder.display(), self.id),
            None => format!("found no {name} under the name {} on the Hugging Face Hub", self.id),
        })
    }

    /// As [`Self::file`], but gives `None` if the folder or the Hub has no such file. A failed download is an error.
    pub fn optional_file(&self, name: &str) -> Result<Option<PathBuf>> {
        if let Some(folder) = &self.folder {
            return Ok(Some(folder.join(name)).filter(|path| path.is_file()));
        }
        match self.fetch(name) {
            Err(HFError::EntryNotFound { .. }) => Ok(None),
            fetched => fetched.map(Some).with_context(|| {
                format!(
                    "cannot download {name} of {}; check the network, or pass a folder that holds the model \
                     with `--model DIR`",
                    self.id
                )
            }),
        }
    }

    /// The cache also remembers which files the Hub lacks, so a second run needs no network.
    fn fetch(&self, name: &str) -> HFResult<PathBuf> {
        let (owner, model) = split_id(&self.id);
        let repository = HFClientSync::new()?.model(owner, model);
        let request = || repository.download_file().filename(name);
        match request().local_files_only(true).send() {
            Err(HFError::LocalEntryNotFound { .. }) => request().progress(Bar::new(name)).send(),
            cached => cached,
        }
    }
}
