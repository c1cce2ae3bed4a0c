//! The command's `--train`: fine-tuning an adapter on a text file.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Error, Result, ensure};
use clap::Args;
use clap::builder::RangedU64ValueParser;
use indicatif::{ProgressBar, ProgressStyle};
use llama::{Adapter, FineTuning, Llama, Vocabulary};
use tenshape::Generator;

use crate::{check_vocabulary, speed, tell};

#[derive(Args)]
#[command(next_help_heading = "Fine-tuning")]
pub struct Training {
    /// Fine-tune a LoRA adapter on this text file, in place of answering a prompt
    #[arg(long, value_name = "FILE", requires = "save", conflicts_with_all = ["prompt", "system"])]
    train: Option<PathBuf>,
    /// The folder for the adapter, which is written after each epoch
    #[arg(long, value_name = "FOLDER", requires = "train", conflicts_with = "prompt")]
    save: Option<PathBuf>,
    /// The passes over the text
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = count(), conflicts_with = "prompt")]
    epochs: usize,
    /// The most tokens that one step learns from
    #[arg(long, value_name = "N", default_value_t = 256, value_parser = count(), conflicts_with = "prompt")]
    window: usize,
    /// The first learning rate, which falls to zero
    #[arg(long, value_name = "R", default_value_t = 1e-3, value_parser = crate::not_negative, conflicts_with = "prompt")]
    rate: f64,
    /// The rank of a new adapter
    #[arg(long, value_name = "N", default_value_t = 8, conflicts_with_all = ["prompt", "adapter"])]
    rank: usize,
}

fn count() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=u32::MAX.into())
}

impl Training {
    /// The text to learn, if the user asked for training.
    pub fn text(&self) -> Result<Option<String>> {
        let read =
            |path: &Path| fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()));
        self.train.as_deref().map(read).transpose()
    }

    /// Goes on from `adapter`, or starts a new one. Returns the loss before each step.
    pub fn run(
        &self,
        text: &str,
        (model, vocabulary): (&Llama, &Vocabulary),
        adapter: Option<Adapter>,
        seed: u64,
    ) -> Result<Vec<f32>> {
        let (config, ids) = (model.config(), vocabulary.encode_raw(text)?);
        ensure!(ids.len() > 1, "training needs at least 2 tokens, but the text has {}", ids.len());
        check_vocabulary(&ids, config)?;
        // The last token of a window is only predicted, so the next window starts with it.
        let window = self.window.min(config.context);
        let mut windows: Vec<_> = (0..ids.len() - 1)
            .step_by(window)
            .map(|first| &ids[first..ids.len().min(first + window + 1)])
            .collect();

        let new = || Adapter::new(config, self.rank, 2.0 * self.rank as f64, &mut Generator::new(seed));
        let adapter = adapter.map_or_else(new, Ok).map_err(Error::from_boxed)?;
        let folder = self.save.as_deref().expect("--train requires --save");
        fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;

        let steps = self.epochs.saturating_mul(windows.len());
        let mut tuning = FineTuning::new(model, adapter, self.rate, steps);
        let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len} steps, {eta} left")?;
        let bar = ProgressBar::new(steps as u64).with_style(style);
        bar.tick();
        let (mut order, mut losses, start) = (fastrand::Rng::with_seed(seed), Vec::new(), Instant::now());
        for epoch in 1..=self.epochs {
            order.shuffle(&mut windows);
            let mut total = 0.0;
            for ids in &windows {
                let loss = tuning.step(ids).map_err(Error::from_boxed)?;
                total += f64::from(loss) * (ids.len() - 1) as f64;
                losses.push(loss);
                bar.set_message(format!("loss {loss:.3}"));
                bar.inc(1);
            }
            tuning.adapter().save(folder).map_err(Error::from_boxed)?;
            bar.suspend(|| tell(&format!("epoch {epoch}: mean loss {:.4}", total / (ids.len() - 1) as f64)));
        }
        bar.finish_and_clear();
        let tokens = self.epochs * (ids.len() - 1);
        tell(&format!(
            "saved {}; tokens: {tokens}{}; seed {seed}",
            folder.display(),
            speed(tokens, start.elapsed())
        ));
        Ok(losses)
    }
}
