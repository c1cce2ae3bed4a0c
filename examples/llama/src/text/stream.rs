//! From tokens to text, as they come.
//!
//! The `DecodeStream` of tokenizers cannot give up what it holds when the text ends, and fails on some bytes that are not
//! UTF-8, which a model is free to sample.

use anyhow::{Error, Result};
use tokenizers::Tokenizer;

/// Holds tokens back until they make whole characters. Special tokens give no text.
pub struct Stream<'a> {
    tokenizer: &'a Tokenizer,
    /// The tokens of the latest piece of text, and then those held back. A token's text depends on whether any precedes it.
    ids: Vec<u32>,
    /// Where those held back start.
    held: usize,
}

impl<'a> Stream<'a> {
    pub(super) fn new(tokenizer: &'a Tokenizer, before: &[u32]) -> Self {
        Self { tokenizer, ids: before.to_vec(), held: before.len() }
    }

    /// Returns the text that `id` completes, which may be empty.
    pub fn push(&mut self, id: u32) -> Result<String> {
        self.ids.push(id);
        let text = self.held_text()?;
        if text.is_empty() || text.ends_with(char::REPLACEMENT_CHARACTER) {
            return Ok(String::new());
        }
        self.ids.drain(..self.held);
        self.held = self.ids.len();
        Ok(text)
    }

    /// Returns what is still held back, without a last character that was cut short.
    pub fn finish(self) -> Result<String> {
        Ok(self.held_text()?.trim_end_matches(char::REPLACEMENT_CHARACTER).to_owned())
    }

    fn held_text(&self) -> Result<String> {
        let decode = |ids| self.tokenizer.decode(ids, true).map_err(Error::from_boxed);
        let (before, held) = self.ids.split_at(self.held);
        match decode(&self.ids)?.strip_prefix(&decode(before)?) {
            Some(text) => Ok(text.to_owned()),
            // A stray byte spoils the whole run of bytes that it ends.
            None => decode(held),
        }
    }
}
