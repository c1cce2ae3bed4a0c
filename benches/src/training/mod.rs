//! Gradients: a training step of a small network, a loop over rows, and MiniLM's forward and backward pass.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use clap::{Args, ValueEnum};

use crate::memory;
use crate::settings::Settings;
use crate::table::{Table, Targets};

mod rows;
mod small;
mod transformer;

#[derive(Args)]
pub struct Options {
    /// The model.safetensors of all-MiniLM-L6-v2, for tenshape; otherwise Python downloads it
    #[arg(long, value_name = "FILE")]
    weights: Option<PathBuf>,
    /// Only do this work: the process whose peak memory is reported
    #[arg(long, hide = true)]
    once: Option<Work>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Work {
    HundredSteps,
    TenThousandSteps,
    MinilmInTenshape,
    MinilmInTorch,
}

pub fn run(options: &Options, settings: &Settings) -> Result<()> {
    let weights = crate::model::weights(options.weights.as_deref(), settings)?;
    match options.once {
        Some(Work::HundredSteps) => return small::train(100),
        Some(Work::TenThousandSteps) => return small::train(10_000),
        Some(Work::MinilmInTenshape) => return transformer::in_tenshape(&weights).map(drop),
        Some(Work::MinilmInTorch) => return transformer::in_torch(settings).map(drop),
        None => {}
    }
    // Before this process loads a model, which would count towards its children's peaks.
    let peak = |work: &Work| {
        let mut command = Command::new(env::current_exe()?);
        command.args(["training", "--once", work.to_possible_value().expect("none is skipped").get_name()]);
        command.arg("--weights").arg(&weights).arg("--python").arg(&settings.python);
        Ok(memory::usage(command.args(["--threads", &settings.threads.to_string()]))?.peak_bytes as f64 / 1e6)
    };
    let peaks: Vec<f64> = Work::value_variants().iter().map(peak).collect::<Result<_>>()?;

    let mut table = Table::new(["work, library", "ms", "over ours", "peak MB"]);
    let mut targets = Targets::new();
    small::measure(settings, [peaks[0], peaks[1]], &mut table, &mut targets)?;
    rows::measure(settings, &mut table, &mut targets)?;
    transformer::measure(&weights, settings, [peaks[2], peaks[3]], &mut table, &mut targets)?;
    println!("## Gradients: f32, {}\n\n{table}", settings.describe());
    targets.print();
    Ok(())
}
