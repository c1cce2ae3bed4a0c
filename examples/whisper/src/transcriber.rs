//! From samples to text.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Error, Result, ensure};
use hub::Source;
use serde::Deserialize;
use tenshape::prelude::*;
use tokenizers::Tokenizer;

use crate::{Generation, VOCABULARY, Whisper, log_mel, pieces};

/// The model's name on the Hugging Face Hub.
pub const MODEL: &str = "openai/whisper-tiny";

/// The model with its tokenizer.
pub struct Transcriber {
    tokenizer: Tokenizer,
    /// The model alone, which takes features and gives tokens.
    pub model: Whisper,
    /// What steers the model's decoder.
    pub rules: Generation,
}

impl Transcriber {
    /// Reads the model's files, and fails if one is damaged or belongs to another model. `language` is a code such as
    /// `de`. Without one, each recording's language is detected.
    pub fn load(source: &Source, language: Option<&str>) -> Result<Self> {
        let path = source.file("generation_config.json")?;
        let config = Config::read(&path).with_context(|| format!("cannot load {}", path.display()))?;
        let rules = config.rules(language)?;
        let path = source.file("tokenizer.json")?;
        let tokenizer = Tokenizer::from_file(&path).map_err(Error::from_boxed);
        let tokenizer = tokenizer.with_context(|| format!("cannot load {}", path.display()))?;
        let model = Whisper::load_safetensors(source.file("model.safetensors")?);
        Ok(Self {
            tokenizer,
            model: model.with_context(|| format!("cannot load the weights of {MODEL}"))?,
            rules,
        })
    }

    /// Returns the text of each of a recording's [`pieces`], as it is needed. The first decides the language.
    pub fn transcribe(&self, samples: &[f32]) -> impl Iterator<Item = Result<String>> {
        let mut rules = self.rules.clone();
        pieces(samples).map(move |piece| {
            let tokens = self.model.generate(&self.model.encode(&log_mel(piece)), &rules);
            rules.languages = vec![tokens[1]];
            // The markers and the timestamps follow the text in the vocabulary.
            let text: Vec<u32> = tokens.into_iter().filter(|&token| token < rules.end).collect();
            self.tokenizer.decode(&text, true).map_err(Error::from_boxed)
        })
    }
}

/// `generation_config.json`.
#[derive(Deserialize)]
struct Config {
    decoder_start_token_id: u32,
    lang_to_id: BTreeMap<String, u32>,
    task_to_id: Tasks,
    no_timestamps_token_id: u32,
    eos_token_id: u32,
    suppress_tokens: Vec<u32>,
    begin_suppress_tokens: Vec<u32>,
}

#[derive(Deserialize)]
struct Tasks {
    transcribe: u32,
}

impl Config {
    fn read(path: &Path) -> Result<Self> {
        let config: Self = serde_json::from_slice(&fs::read(path)?)?;
        let markers =
            [config.decoder_start_token_id, config.task_to_id.transcribe, config.no_timestamps_token_id];
        let lists =
            config.lang_to_id.values().chain(&config.suppress_tokens).chain(&config.begin_suppress_tokens);
        let last = lists.chain(&markers).fold(config.eos_token_id, |last, &token| last.max(token));
        ensure!((last as usize) < VOCABULARY, "it names token {last}, but {MODEL} has {VOCABULARY} tokens");
        Ok(config)
    }

    fn rules(self, language: Option<&str>) -> Result<Generation> {
        let codes =
            || self.lang_to_id.iter().map(|(name, &token)| (name.trim_matches(['<', '|', '>']), token));
        let is_wanted = |code: &str| language.is_none_or(|wanted| wanted.eq_ignore_ascii_case(code));
        let languages: Vec<u32> =
            codes().filter(|(code, _)| is_wanted(code)).map(|(_, token)| token).collect();
        ensure!(
            !languages.is_empty(),
            "the model has no language {:?}; its codes are {}",
            language.unwrap_or_default(),
            codes().map(|(code, _)| code).collect::<Vec<_>>().join(", ")
        );
        Ok(Generation {
            start: self.decoder_start_token_id,
            languages,
            task: [self.task_to_id.transcribe, self.no_timestamps_token_id],
            end: self.eos_token_id,
            suppressed: self.suppress_tokens,
            suppressed_at_first: self.begin_suppress_tokens,
        })
    }
}
