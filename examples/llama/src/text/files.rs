//! Where a model's files are: on disk, or in the cache of the Hugging Face Hub.
#![allow(unsafe_code)]

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, bail};
use hub::Source;
use serde_json::Value;
use tenshape::{Archive, Gguf};
use tokenizers::Tokenizer;

use super::vocabulary::Vocabulary;
use crate::error::within;
use crate::mapped::{INDEX, SINGLE};
use crate::{Config, Llama};

/// A model that has been found, but not read.
pub struct Files(Kind);

enum Kind {
    Gguf(PathBuf),
    Checkpoint(Checkpoint),
}

/// The files that transformers saves.
enum Checkpoint {
    Folder(PathBuf),
    Hub(Source),
}

impl Files {
    /// Takes a folder, a GGUF file, `owner/name` on the Hub, or `owner/name/file.gguf` there. What is on disk comes first.
    pub fn find(model: &Path) -> Result<Self> {
        if model.is_dir() {
            return Ok(Self(Kind::Checkpoint(Checkpoint::Folder(model.to_owned()))));
        }
        if model.exists() {
            if model.extension().is_some_and(|kind| kind == "safetensors" || kind == "json") {
                bail!("{} is one file of a checkpoint; pass its folder", model.display());
            }
            return Ok(Self(Kind::Gguf(model.to_owned())));
        }
        let name = model.to_str().unwrap_or_default();
        let is_gguf = name.ends_with(".gguf");
        let is_owner = |part: &str| !matches!(part, "" | "." | "..");
        Ok(Self(match name.splitn(3, '/').collect::<Vec<_>>()[..] {
            [owner, _] if is_owner(owner) && !is_gguf => {
                Kind::Checkpoint(Checkpoint::Hub(Source::new(name, None)?))
            }
            [owner, repository, file] if is_owner(owner) && is_gguf && !Path::new(owner).exists() => {
                Kind::Gguf(Source::new(&format!("{owner}/{repository}"), None)?.file(file)?)
            }
            _ => bail!(
                "{model:?} is not a file, a folder, or a name on the Hub, which has the form owner/name"
            ),
        }))
    }

    /// Downloads what the cache lacks, maps the weights, and reads the tokenizer.
    ///
    /// # Safety
    ///
    /// While the model lives, no program may write to the files of its weights or truncate them.
    pub unsafe fn map(&self) -> Result<(Llama, Vocabulary)> {
        match &self.0 {
            Kind::Gguf(path) => {
                // SAFETY: the caller promises that the file does not change.
                let file = unsafe { Gguf::map(path) }?;
                let model = within(path.display(), || Llama::from_gguf(&file)).map_err(Error::from_boxed)?;
                Ok((model, Vocabulary::from_gguf(&file).context("cannot build the model's tokenizer")?))
            }
            Kind::Checkpoint(checkpoint) => {
                // The weights come last, since their download would be in vain for a model that is not supported.
                let config = Config::load(&checkpoint.file("config.json")?).map_err(Error::from_boxed)?;
                let vocabulary = checkpoint.vocabulary()?;
                let path = checkpoint.weights()?;
                // SAFETY: the caller promises that the files do not change.
                let archive = unsafe { Archive::map_safetensors(&path) }?;
                let model = within(path.display(), || Llama::from_archive(config, &archive));
                Ok((model.map_err(Error::from_boxed)?, vocabulary))
            }
        }
    }
}

impl Checkpoint {
    fn optional_file(&self, name: &str) -> Result<Option<PathBuf>> {
        match self {
            Self::Folder(folder) => Ok(Some(folder.join(name)).filter(|path| path.is_file())),
            Self::Hub(source) => source.optional_file(name),
        }
    }

    fn file(&self, name: &str) -> Result<PathBuf> {
        match self {
            Self::Folder(folder) => {
                self.optional_file(name)?.with_context(|| format!("{} has no {name}", folder.display()))
            }
            Self::Hub(source) => source.file(name),
        }
    }

    /// A file that is not there reads as `null`.
    fn json(&self, name: &str) -> Result<Value> {
        self.optional_file(name)?.map_or(Ok(Value::Null), |path| read(&path, |text| Ok(text.parse()?)))
    }

    /// The one file of the weights, or the index once all its shards are there.
    fn weights(&self) -> Result<PathBuf> {
        if let Some(single) = self.optional_file(SINGLE)? {
            return Ok(single);
        }
        let index = self.json(INDEX)?;
        let Some(places) = index["weight_map"].as_object() else { return self.file(SINGLE) };
        for shard in places.values().filter_map(Value::as_str).collect::<BTreeSet<_>>() {
            self.file(shard)?;
        }
        self.file(INDEX)
    }

    fn vocabulary(&self) -> Result<Vocabulary> {
        let tokenizer: Tokenizer =
            read(&self.file("tokenizer.json")?, |text| text.parse().map_err(Error::from_boxed))?;
        let settings = self.json("tokenizer_config.json")?;
        let template = match &settings["chat_template"] {
            Value::String(source) => Some(source.clone()),
            Value::Array(named) => {
                let default = named.iter().find(|entry| entry["name"] == "default");
                default.and_then(|entry| entry["template"].as_str()).map(str::to_owned)
            }
            _ => self.optional_file("chat_template.jinja")?.map(|path| read(&path, Ok)).transpose()?,
        };
        let mut generation = self.json("generation_config.json")?;
        if generation["eos_token_id"].is_null() {
            generation = self.json("config.json")?;
        }
        Vocabulary::from_transformers(tokenizer, &settings, template, &generation["eos_token_id"])
    }
}

fn read<T>(path: &Path, parse: impl FnOnce(String) -> Result<T>) -> Result<T> {
    let parsed = fs::read_to_string(path).map_err(Error::from).and_then(parse);
    parsed.with_context(|| format!("cannot read {}", path.display()))
}
