//! Training an adapter, while the model's own weights stay as they are in its file.

use tenshape::optim::{AdamW, Schedule, clip_grad_norm};
use tenshape::prelude::*;

use crate::adapter::Adapter;
use crate::error::{Result, ensure};
use crate::model::{Llama, Seq};

/// A run of fine-tuning, with the defaults of transformers' `Trainer`: AdamW without weight decay, a learning rate that falls
/// to zero in a straight line, and gradients clipped to a norm of 1.
pub struct FineTuning<'a> {
    model: &'a Llama,
    adapter: Adapter,
    adam: AdamW<Adapter>,
    schedule: Schedule,
}

impl<'a> FineTuning<'a> {
    /// Starts a run of `steps` steps from `adapter`, which was made for this model.
    pub fn new(model: &'a Llama, adapter: Adapter, rate: f64, steps: usize) -> Self {
        let adam = AdamW::new(&adapter, rate).weight_decay(0.0);
        Self { model, adapter, adam, schedule: Schedule::linear(rate, steps) }
    }

    /// Learns to predict each of `ids` from those before it. Returns the mean loss before the step.
    ///
    /// # Panics
    ///
    /// If an id is outside the vocabulary.
    pub fn step(&mut self, ids: &[u32]) -> Result<f32> {
        ensure!(ids.len() > 1, "a step needs at least 2 tokens, but has {}", ids.len());
        let (inputs, labels) =
            (&ids[..ids.len() - 1], Tensor::from_slice(shape![Seq = ids.len() - 1], &ids[1..])?);
        let (loss, mut grads) = value_and_grad(&self.adapter, |adapter| {
            self.model.adapted_logits(inputs, adapter).cross_entropy(&labels)
        });
        let (loss, norm) = (loss.item(), clip_grad_norm(&mut grads, 1.0).item());
        let step = self.adam.steps();
        ensure!(
            loss.is_finite() && norm.is_finite(),
            "at step {step}, the loss is {loss} and its gradient's norm is {norm}; try a lower learning rate"
        );
        self.adam.set_learning_rate(self.schedule.at(step));
        self.adam.step(&mut self.adapter, &grads);
        Ok(loss)
    }

    /// Returns the adapter as it is now.
    pub fn adapter(&self) -> &Adapter {
        &self.adapter
    }
}
