//! From text to embeddings.

use std::path::Path;

use anyhow::{Context, Error, Result, ensure};
use tenshape::prelude::*;
use tokenizers::{Encoding, Tokenizer, TruncationParams};

use crate::{Batch, Embeddings, Files, MiniLm, Tokens, VOCABULARY};

/// Where sentence-transformers cuts a sentence for this model, counting its two markers.
pub const MAX_TOKENS: usize = 256;

/// How many sentences the model takes at once, which bounds its memory.
const BATCH: usize = 16;

/// The model with its tokenizer.
pub struct Embedder<B: Backend = Cpu> {
    tokenizer: Tokenizer,
    /// The model alone, which takes token ids.
    pub model: MiniLm<B>,
}

impl Embedder {
    /// Reads the files, and fails if one is damaged or belongs to a model of another architecture.
    pub fn load(Files { tokenizer, weights }: &Files) -> Result<Self> {
        let tokenizer = load_tokenizer(tokenizer).with_context(|| {
            format!("cannot load {} as the tokenizer of all-MiniLM-L6-v2", tokenizer.display())
        })?;
        let model =
            MiniLm::load_safetensors(weights).context("cannot load the weights of all-MiniLM-L6-v2")?;
        let layers = model.layers.len();
        ensure!(layers == 6, "{} holds {layers} layers, but all-MiniLM-L6-v2 has 6", weights.display());
        Ok(Self { tokenizer, model })
    }

    /// Moves the model to another backend.
    pub fn to<B: Backend>(self, backend: &B) -> Result<Embedder<B>> {
        Ok(Embedder { tokenizer: self.tokenizer, model: self.model.try_to(backend)? })
    }
}

impl<B: Backend> Embedder<B> {
    /// Splits each sentence into tokens. Those past [`MAX_TOKENS`] go to the encoding's overflow.
    pub fn tokenize(&self, sentences: &[&str]) -> Result<Vec<Encoding>> {
        self.tokenizer.encode_batch(sentences.to_vec(), true).map_err(Error::from_boxed)
    }

    /// Returns the embeddings of one or more sentences, in their order.
    pub fn embed(&self, sentences: &[Encoding]) -> Embeddings<B> {
        // Batches of like lengths need the least padding.
        let lengths = Tensor::from_fn([sentences.len()], |[row]| sentences[row].len() as u64);
        let order = lengths.argsort(Axis::<0>);
        let sorted: Vec<_> = order.iter().map(|&row| sentences[row as usize].get_ids()).collect();
        let batches = sorted.chunks(BATCH).map(|batch| self.model.embed(&Tokens::padded(batch)));
        Tensor::concat_all(Batch, batches).take(Axis::<0>, &order.argsort(Axis::<0>)).into_shape()
    }
}

fn load_tokenizer(path: &Path) -> Result<Tokenizer> {
    let mut tokenizer = Tokenizer::from_file(path).map_err(Error::from_boxed)?;
    let size = tokenizer.get_vocab(true).into_values().max().map_or(0, |last| u64::from(last) + 1);
    ensure!(size == VOCABULARY as u64, "it has {size} tokens, not {VOCABULARY}");
    // The file asks for exactly 128 tokens a sentence, which sentence-transformers overrides too.
    let truncation = TruncationParams { max_length: MAX_TOKENS, ..Default::default() };
    tokenizer.with_padding(None).with_truncation(Some(truncation)).map_err(Error::from_boxed)?;
    Ok(tokenizer)
}
