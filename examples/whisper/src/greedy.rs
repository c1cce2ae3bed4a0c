//! Greedy decoding: each token is the likeliest one that is allowed.

use tenshape::prelude::*;

use crate::model::CONTEXT;
use crate::{Encoded, Logits, VOCABULARY, Whisper};

/// The tokens that steer the decoder, from the model's `generation_config.json`.
#[derive(Clone, Debug)]
pub struct Generation {
    /// Comes first.
    pub start: u32,
    /// One of these comes second. With only one, the language is not detected.
    pub languages: Vec<u32>,
    /// These follow, and ask for a transcript without timestamps.
    pub task: [u32; 2],
    /// Ends the transcript.
    pub end: u32,
    /// Never chosen.
    pub suppressed: Vec<u32>,
    /// Not chosen as the first token of the text.
    pub suppressed_at_first: Vec<u32>,
}

fn listed(tokens: &[u32]) -> Tensor<bool, shape![{ VOCABULARY }]> {
    let mut mask = Tensor::zeros(shape![{ VOCABULARY }]);
    tokens.iter().for_each(|&token| mask[token as usize] = true);
    mask
}

impl<B: Backend> Whisper<B> {
    /// Returns the tokens of a transcript, from `start` to `end`. The second is the language. One that reaches 448
    /// tokens stops there.
    ///
    /// # Panics
    ///
    /// If a token of `rules` is not below [`VOCABULARY`].
    pub fn generate(&self, audio: &Encoded<B>, rules: &Generation) -> Vec<u32> {
        let best = |logits: Logits<B>, banned: &Tensor<bool, shape![{ VOCABULARY }]>| {
            banned.select(f32::NEG_INFINITY, logits.to_cpu()).argmax().item() as u32
        };
        let mut decoding = self.decode(audio);
        let language = best(decoding.step(rules.start), &!listed(&rules.languages));
        let mut tokens = vec![rules.start, language, rules.task[0], rules.task[1]];
        tokens[1..3].iter().for_each(|&token| _ = decoding.step(token));

        let banned = listed(&rules.suppressed);
        let mut last = best(decoding.step(tokens[3]), &(&banned | listed(&rules.suppressed_at_first)));
        tokens.push(last);
        while last != rules.end && tokens.len() < CONTEXT {
            last = best(decoding.step(last), &banned);
            tokens.push(last);
        }
        tokens
    }
}
