//! The programs of llama.cpp.

use std::path::Path;
use std::process::{Command, Output};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::{DECODED, PROMPT, WINDOW, WINDOWS};
use crate::settings::Settings;

fn run(programs: &Path, name: &str, model: &Path, arguments: &[&str], settings: &Settings) -> Result<Output> {
    let mut command = Command::new(programs.join(name));
    command.arg("-m").arg(model).args(["-t", &settings.threads.to_string()]).args(arguments);
    let output = command.output().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(output)
}

/// The best tokens a second of two runs, for the prompt and for decoding.
pub fn speeds(programs: &Path, model: &Path, settings: &Settings) -> Result<[f64; 2]> {
    #[derive(Deserialize)]
    struct Test {
        samples_ts: Vec<f64>,
    }
    let arguments =
        ["-p", &PROMPT.to_string(), "-n", &DECODED.to_string(), "-r", "2", "--no-warmup", "-o", "json"];
    let tests: [Test; 2] =
        serde_json::from_slice(&run(programs, "llama-bench", model, &arguments, settings)?.stdout)?;
    Ok(tests.map(|test| test.samples_ts.into_iter().fold(0.0, f64::max)))
}

pub fn perplexity(programs: &Path, model: &Path, text: &Path, settings: &Settings) -> Result<f64> {
    let (window, windows) = (WINDOW.to_string(), WINDOWS.to_string());
    let arguments = ["-f", &text.to_string_lossy(), "-c", &window, "-b", &window, "--chunks", &windows];
    let Output { stdout, stderr, .. } = run(programs, "llama-perplexity", model, &arguments, settings)?;
    let printed = String::from_utf8_lossy(&[stdout, stderr].concat()).into_owned();
    let estimate = printed.split_once("PPL = ").and_then(|(_, rest)| rest.split_whitespace().next());
    Ok(estimate.with_context(|| format!("llama-perplexity gave no estimate:\n{printed}"))?.parse()?)
}
