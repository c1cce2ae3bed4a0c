//! The weights and the names of the classes: in a folder, or in the cache of the Hugging Face Hub.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hub::Source;
use serde_json::Value;
use tenshape::Archive;

use crate::{CLASSES, ResNet18};

/// Where the model's files are.
pub struct Files {
    /// `model.safetensors`, from timm/resnet18.a1_in1k.
    pub weights: PathBuf,
    /// `config.json`, from microsoft/resnet-50. It names ImageNet's classes in the same order, which timm's own does not.
    pub config: Option<PathBuf>,
}

impl Files {
    /// Finds the files in `folder`, or without one in the cache, into which it downloads those that it lacks.
    pub fn find(folder: Option<&Path>) -> Result<Self> {
        Ok(Self {
            weights: Source::new("timm/resnet18.a1_in1k", folder)?.file("model.safetensors")?,
            config: Source::new("microsoft/resnet-50", folder)?.optional_file("config.json")?,
        })
    }

    /// Reads the model, and fails if the file is damaged or holds another.
    pub fn model(&self) -> Result<ResNet18> {
        let context = "cannot load the weights of ResNet-18";
        let archive = Archive::load_safetensors(&self.weights).context(context)?;
        // The first blocks of ResNet-34 have the same shapes.
        let is_deeper = archive.tensors.keys().any(|name| name.starts_with("layer1.2."));
        ensure!(!is_deeper, "{} holds a deeper network than ResNet-18", self.weights.display());
        ResNet18::from_archive(&archive).context(context)
    }

    /// The name of each class, if there is a `config.json` with an `id2label`.
    pub fn labels(&self) -> Result<Option<Vec<String>>> {
        let read = |path: &PathBuf| {
            read_labels(path).with_context(|| format!("cannot read the labels in {}", path.display()))
        };
        self.config.as_ref().map_or(Ok(None), read)
    }
}

fn read_labels(path: &Path) -> Result<Option<Vec<String>>> {
    let config: Value = serde_json::from_slice(&fs::read(path)?)?;
    let Some(names) = config.get("id2label") else { return Ok(None) };
    let name = |class: usize| {
        names[class.to_string()]
            .as_str()
            .map(str::to_owned)
            .with_context(|| format!("class {class} has no name"))
    };
    (0..CLASSES).map(name).collect::<Result<_>>().map(Some)
}
