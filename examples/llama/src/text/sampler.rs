//! Choosing the next token.

use anyhow::{Result, ensure};
use fastrand::Rng;
use tenshape::prelude::*;

use crate::Vocab;

/// The filters on the next token, which apply in the order of the fields, as in transformers.
#[derive(Clone, Copy, Debug)]
pub struct Sampling {
    /// Divides the logits. At 0, the likeliest token is always chosen.
    pub temperature: f64,
    /// Keeps this many of the likeliest tokens, or all at 0.
    pub top_k: usize,
    /// Keeps the fewest of the likeliest tokens that together have this probability, and at least one.
    pub top_p: f64,
}

/// Draws tokens. The same seed and the same logits give the same tokens.
pub struct Sampler {
    sampling: Sampling,
    generator: Rng,
}

impl Sampler {
    /// Starts the sequence of draws that `seed` names.
    pub fn new(sampling: Sampling, seed: u64) -> Self {
        Self { sampling, generator: Rng::with_seed(seed) }
    }

    /// Returns the next token, and fails if a logit is NaN or the largest is infinite.
    pub fn sample(&mut self, logits: &Tensor<f32, shape![Vocab]>) -> Result<u32> {
        let Sampling { temperature, top_k, top_p } = self.sampling;
        let best = logits.argmax().item() as usize;
        let largest = f64::from(logits[[best]]);
        ensure!(largest.is_finite(), "the model gave a logit of {largest}, so its weights may be damaged");
        if temperature == 0.0 {
            return Ok(best as u32);
        }

        let count = if top_k == 0 { logits.len() } else { top_k.min(logits.len()) };
        let (kept, ids) = logits.top_k(Vocab, count);
        // Running totals of the probabilities, which need not add up to 1.
        let totals = ((kept.cast::<f64>() - largest) / temperature).exp().cumsum(Axis::<0>).into_vec();
        let last = totals[..count - 1].partition_point(|&total| total < top_p * totals[count - 1]);
        let draw = self.generator.f64() * totals[last];
        Ok(ids[[totals[..last].partition_point(|&total| total <= draw)]] as u32)
    }
}
