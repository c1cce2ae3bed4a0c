//! Where the model's files are: in a folder, or in the cache of the Hugging Face Hub.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hf_hub::progress::{DownloadEvent, ProgressEvent, ProgressHandler};
use hf_hub::{HFClientSync, HFResult};
use indicatif::{ProgressBar, ProgressStyle};

const OWNER: &str = "sentence-transformers";
const MODEL: &str = "all-MiniLM-L6-v2";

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
        ensure!(folder.is_dir(), "{} is not a folder", folder.display());
        Self::find(|name| {
            let path = folder.join(name);
            ensure!(path.is_file(), "{} has no {name}; copy it from {OWNER}/{MODEL}", folder.display());
            Ok(path)
        })
    }

    /// Finds the files in the cache that all Hugging Face clients share, and downloads those that it lacks.
    pub fn from_hub() -> Result<Self> {
        Self::find(|name| {
            fetch(name).with_context(|| {
                format!(
                    "cannot download {name} of {OWNER}/{MODEL}; check the network, or pass a folder that \
                     holds the model with `--model DIR`"
                )
            })
        })
    }

    fn find(find: impl Fn(&str) -> Result<PathBuf>) -> Result<Self> {
        Ok(Self { tokenizer: find("tokenizer.json")?, weights: find("model.safetensors")? })
    }
}

fn fetch(name: &str) -> HFResult<PathBuf> {
    let repository = HFClientSync::new()?.model(OWNER, MODEL);
    let request = || repository.download_file().filename(name);
    request().local_files_only(true).send().or_else(|_| request().progress(Bar::new(name)).send())
}

/// Drawn on standard error if that is a terminal, and cleared when dropped.
struct Bar(ProgressBar);

impl Bar {
    fn new(name: &str) -> Self {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes}, {eta} left");
        let bar = ProgressBar::no_length().with_style(style.expect("the template is valid"));
        Self(bar.with_message(format!("downloading {name}")))
    }
}

impl ProgressHandler for Bar {
    fn on_progress(&self, event: &ProgressEvent) {
        let ProgressEvent::Download(event) = event else { return };
        match event {
            DownloadEvent::Start { total_bytes, .. } => self.0.set_length(*total_bytes),
            DownloadEvent::Progress { files } => {
                files.iter().for_each(|file| self.0.set_position(file.bytes_completed));
            }
            DownloadEvent::AggregateProgress { bytes_completed, .. } => self.0.set_position(*bytes_completed),
            DownloadEvent::Complete => self.0.finish_and_clear(),
        }
    }
}
