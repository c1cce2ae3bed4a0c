//! Every run that has a speed target. Each has a process of its own, since libraries read their settings once.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use clap::Args;

use crate::memory;
use crate::settings::Settings;

#[derive(Args)]
pub struct Options {
    /// Draw the first run's speed-ups in this SVG file
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
}

const RUNS: [&str; 24] = [
    "kernels",
    "kernels large --threads 2 --peers torch",
    "kernels large --dtype f64",
    "kernels large --isa avx2",
    "kernels large --size 1024,1000,1023,1025,10x --alone --passes 3",
    "everyday",
    "everyday --threads 2",
    "everyday --isa avx2",
    "small",
    "linalg",
    "linalg --threads 2",
    "scientific",
    "ports",
    "images",
    "images --threads 2",
    "odd-images",
    "resnet",
    "language",
    "language --threads 2",
    "sweep",
    "model",
    "steps",
    "steps --threads 2",
    "training",
];

pub fn run(options: &Options, settings: &Settings) -> Result<()> {
    let mut chart = options.chart.as_ref();
    for run in RUNS {
        let mut command = Command::new(env::current_exe()?);
        command.args(run.split(' ')).arg("--python").arg(&settings.python);
        command.args(["--rounds", &settings.rounds.to_string()]);
        if let Some(file) = chart.take() {
            command.arg("--chart").arg(file);
        }
        memory::usage(&mut command)?;
    }
    Ok(())
}
