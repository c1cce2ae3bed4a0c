//! A model's tokenizer, special tokens and chat template.

use anyhow::{Context, Error, Result};
use serde_json::Value;
use tenshape::Gguf;
use tokenizers::Tokenizer;

use super::gguf_tokenizer::{self, Built};
use super::stream::Stream;
use super::template::Template;

/// Jinja drops a line break that ends a template, so the last one is an expression.
const CHAT_ML: &str = "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n\
                       {% endfor %}<|im_start|>assistant{{ '\n' }}";

/// Tokens that end a reply, which GGUF files often leave out of their metadata.
const USUAL_ENDS: [&str; 5] = ["<|eot_id|>", "<|eom_id|>", "<|end_of_text|>", "<|im_end|>", "<|endoftext|>"];

/// Turns text into a model's tokens, and back.
pub struct Vocabulary {
    tokenizer: Tokenizer,
    /// What starts a raw text, unless the tokenizer adds that itself.
    first: Option<u32>,
    ends: Vec<u32>,
    /// The model's own chat template.
    pub template: Option<Template>,
}

impl Vocabulary {
    /// Takes `tokenizer.json`, `tokenizer_config.json`, the source of the template, and the configuration's `eos_token_id`.
    pub(super) fn from_transformers(
        mut tokenizer: Tokenizer,
        settings: &Value,
        source: Option<String>,
        ends: &Value,
    ) -> Result<Self> {
        tokenizer.with_padding(None).with_truncation(None).map_err(Error::from_boxed)?;
        let [bos_token, eos_token] = ["bos_token", "eos_token"].map(|key| {
            settings[key].as_str().or(settings[key]["content"].as_str()).unwrap_or_default().to_owned()
        });
        let ends = ends.as_array().map_or(std::slice::from_ref(ends), Vec::as_slice);
        let ends = ends.iter().filter_map(|id| id.as_u64()?.try_into().ok());
        let ends = ends.chain(tokenizer.token_to_id(&eos_token)).collect();
        let template = source.map(|source| Template { source, bos_token, eos_token });
        Ok(Self { tokenizer, first: None, ends, template })
    }

    /// Reads the metadata of a GGUF file: byte-level BPE as in Llama 3, or SentencePiece as in Llama 2.
    pub fn from_gguf(file: &Gguf) -> Result<Self> {
        let Built { tokenizer, adds_bos } = gguf_tokenizer::build(file).map_err(Error::from_boxed)?;
        let id = |name: &str| file.get::<Option<u32>>(&format!("tokenizer.ggml.{name}_token_id"));
        let (bos, eos) = (id("bos")?, id("eos")?);
        let adds_bos = file.get::<Option<bool>>("tokenizer.ggml.add_bos_token")?.unwrap_or(adds_bos);
        let usual = USUAL_ENDS.map(|token| tokenizer.token_to_id(token));
        let ends = [eos, id("eot")?, id("eom")?].into_iter().chain(usual).flatten().collect();
        let [bos_token, eos_token] =
            [bos, eos].map(|id| id.and_then(|id| tokenizer.id_to_token(id)).unwrap_or_default());
        let source: Option<String> = file.get("tokenizer.chat_template")?;
        let template = source.map(|source| Template { source, bos_token, eos_token });
        Ok(Self { tokenizer, first: bos.filter(|_| adds_bos), ends, template })
    }

    /// Returns the ChatML template, if the vocabulary has its markers.
    pub fn chat_ml(&self) -> Option<Template> {
        self.tokenizer.token_to_id("<|im_start|>")?;
        self.tokenizer.token_to_id("<|im_end|>")?;
        Some(Template { source: CHAT_ML.to_owned(), bos_token: String::new(), eos_token: String::new() })
    }

    /// Returns the tokens of a text that a template has laid out, and adds none.
    pub fn encode_chat(&self, text: &str) -> Result<Vec<u32>> {
        self.encode(text, Markers::Written)
    }

    /// Returns the tokens of a plain text, after the token with which the model's texts start, if it has one.
    pub fn encode_raw(&self, text: &str) -> Result<Vec<u32>> {
        Ok(self.first.into_iter().chain(self.encode(text, Markers::Added)?).collect())
    }

    fn encode(&self, text: &str, markers: Markers) -> Result<Vec<u32>> {
        let encoding = self.tokenizer.encode_fast(text, matches!(markers, Markers::Added));
        Ok(encoding.map_err(Error::from_boxed).context("cannot tokenize the prompt")?.get_ids().to_vec())
    }

    /// Returns whether `id` ends a text or a reply.
    pub fn is_end(&self, id: u32) -> bool {
        self.ends.contains(&id)
    }

    /// Starts to decode the text that continues the tokens `before`.
    pub fn stream(&self, before: &[u32]) -> Stream<'_> {
        Stream::new(&self.tokenizer, before)
    }
}

/// Where the special tokens around a text come from.
enum Markers {
    Written,
    Added,
}
