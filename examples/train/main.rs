//! Trains a convolutional network on handwritten digits.
//!
//! `cargo run --release --features rand,safetensors --example train [CHECKPOINT]`
//!
//! After each epoch it saves the checkpoint, by default `digits.safetensors`, and draws the losses beside it, in `digits.loss.svg`.
//! If the checkpoint is already there, the run goes on from it. With the feature `gpu` too, it trains on the GPU.

use std::error::Error;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use indicatif::{ProgressBar, ProgressStyle};
use tenshape::nn::Mode;
use tenshape::optim::{AdamW, Schedule};
use tenshape::prelude::*;

mod curve;
mod network;
#[path = "../digits/read.rs"]
mod read;
#[cfg(test)]
mod tests;

use network::Network;

const DIGITS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/digits/digits.csv");
const TRAINING_ROWS: usize = 1500;
const BATCH: usize = 50;
const BATCHES: usize = TRAINING_ROWS / BATCH;
const EPOCHS: usize = 15;

/// What a run depends on beside the network and the optimiser, and so must be in its checkpoint.
#[derive(Tensors)]
struct Progress {
    generator: Generator,
    losses: curve::Losses,
}

/// Trains up to the end of `last_epoch`, and returns how many of the test digits the network then gets right.
fn run(
    on: &impl Backend,
    last_epoch: usize,
    checkpoint: &Path,
    bar: &ProgressBar,
    out: &mut impl Write,
) -> Result<i64, Box<dyn Error>> {
    let (pixels, digits) = read::images(Path::new(DIGITS))?;
    let images = (pixels.cast::<f32>() / 16).reshape(to![_, 1, 8, 8]);
    let (x_test, y_test) = (images.slice(s![TRAINING_ROWS..]), digits.slice(s![TRAINING_ROWS..]));

    let mut progress = Progress { generator: Generator::new(0), losses: Tensor::default() };
    let mut network = Network::new(&mut progress.generator).to(on);
    let schedule = Schedule::cosine(0.01, EPOCHS * BATCHES).warmup(BATCHES / 2);
    let mut adam = AdamW::new(&network, 0.0).weight_decay(0.01);
    if checkpoint.exists() {
        adam.load_checkpoint(checkpoint, &mut network, &mut progress)?;
        writeln!(
            out,
            "resuming {} after epoch {} of {EPOCHS}",
            checkpoint.display(),
            adam.steps() / BATCHES
        )?;
    }

    bar.set_length((last_epoch * BATCHES) as u64);
    for epoch in adam.steps() / BATCHES + 1..=last_epoch {
        let (generator, mut losses) = (&mut progress.generator, Vec::new());
        for rows in
            Tensor::permutation(TRAINING_ROWS, generator).reshape(to![_, { BATCH }]).unstack(Axis::<0>)
        {
            let (x, y) = (images.take(Axis::<0>, &rows), digits.take(Axis::<0>, &rows));
            let (loss, grads) = value_and_grad(&network, |network| {
                network.logits(&x, Mode::Train, generator).cross_entropy(&y)
            });
            adam.set_learning_rate(schedule.at(adam.steps()));
            adam.step(&mut network, &grads);
            losses.push(loss);
            bar.set_position(adam.steps() as u64);
        }
        let loss = Tensor::stack_all(0, losses).mean().to_cpu().item();
        let test_loss = network.logits(&x_test, Mode::Eval, generator).cross_entropy(&y_test).to_cpu().item();
        progress.losses.append(Axis::<0>, &tensor![[loss, test_loss]]);

        adam.save_checkpoint(checkpoint, &network, &progress)?;
        let picture = checkpoint.with_extension("loss.svg");
        fs::write(&picture, curve::svg(&progress.losses)?)
            .map_err(|error| format!("{}: {error}", picture.display()))?;
        bar.suspend(|| writeln!(out, "epoch: {epoch}, loss: {loss:.4}, test loss: {test_loss:.4}"))?;
    }
    bar.finish_and_clear();

    let guesses = network.logits(&x_test, Mode::Eval, &mut progress.generator).argmax_axis(Axis::<1>);
    let right = guesses.equal(&y_test).sum().to_cpu().item();
    writeln!(out, "{}: {right} of {} right", checkpoint.display(), y_test.len())?;
    Ok(right)
}

fn backend() -> Result<impl Backend, Box<dyn Error>> {
    #[cfg(feature = "gpu")]
    let backend = Gpu::new()?;
    #[cfg(not(feature = "gpu"))]
    let backend = Cpu;
    println!("training on {backend:?}");
    Ok(backend)
}

fn train(checkpoint: &Path) -> Result<i64, Box<dyn Error>> {
    let style = ProgressStyle::with_template("{wide_bar} step {pos} of {len}, {elapsed}")?;
    run(&backend()?, EPOCHS, checkpoint, &ProgressBar::no_length().with_style(style), &mut io::stdout())
}

fn main() -> ExitCode {
    let checkpoint = std::env::args_os().nth(1).map_or_else(|| "digits.safetensors".into(), PathBuf::from);
    match train(&checkpoint) {
        Ok(_) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
