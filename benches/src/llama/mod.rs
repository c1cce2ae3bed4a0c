//! The Llama example's model with SmolLM2-135M-Instruct, beside llama.cpp and PyTorch.

mod llama_cpp;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use ::llama::Llama;
use anyhow::{Result, anyhow, ensure};
use clap::{Args, Subcommand};
use serde_json::json;
use tenshape::prelude::*;

use crate::memory;
use crate::python::Python;
use crate::settings::Settings;
use crate::table::{Table, Targets, figure};
use crate::timing::{Turn, best_of, race_for};

/// The tokens of a prompt, and those that are decoded from an empty cache.
const PROMPT: usize = 512;
const DECODED: usize = 128;
const LONG_PROMPT: usize = 2048;

/// Perplexity is taken over the second halves of this many windows of this many tokens, as llama.cpp takes it.
const WINDOWS: usize = 8;
const WINDOW: usize = 512;

#[derive(Args)]
pub struct Options {
    #[command(subcommand)]
    part: Part,
}

#[derive(Args)]
struct Files {
    /// GGUF files of the model
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// The folder that holds llama-bench and llama-perplexity, built for this processor
    #[arg(long, value_name = "FOLDER")]
    llama_cpp: PathBuf,
}

#[derive(Subcommand)]
enum Part {
    /// A prompt and decoding beside llama.cpp, and the peak memory of decoding
    Speed {
        #[command(flatten)]
        files: Files,
        /// Times that the two take turns
        #[arg(long, default_value_t = 3)]
        passes: usize,
    },
    /// Perplexity beside llama.cpp's
    Perplexity {
        #[command(flatten)]
        files: Files,
        /// A text of at least 4,096 tokens
        #[arg(long)]
        text: PathBuf,
    },
    /// A long prompt beside PyTorch
    Prompt {
        /// Times that the two take turns
        #[arg(long, default_value_t = 3)]
        passes: usize,
    },
    /// Only decode: the process whose peak memory is reported
    #[command(hide = true)]
    Once { file: PathBuf },
}

#[allow(unsafe_code)]
fn load(path: &Path) -> Result<Llama> {
    // SAFETY: nothing changes a model's files during a benchmark.
    unsafe { Llama::map(path) }.map_err(|error| anyhow!(error))
}

fn ids(model: &Llama, len: usize) -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(0);
    (0..len).map(|_| random.u32(..model.config().vocabulary as u32)).collect()
}

fn decode(model: &Llama) {
    let cache = &mut model.cache();
    (0..DECODED).fold(1, |id, _| model.logits(&[id], cache).argmax().item() as u32);
}

fn name(file: &Path) -> String {
    file.file_stem().unwrap_or_default().display().to_string()
}

fn speed(Files { files, llama_cpp }: &Files, passes: usize, settings: &Settings) -> Result<()> {
    // Before this process loads a model, which would count towards its children's peaks.
    let peak = |file| {
        Ok(memory::usage(Command::new(env::current_exe()?).args(["llama", "once"]).arg(file))?.peak_bytes)
    };
    let peaks = files.iter().map(peak).collect::<Result<Vec<_>>>()?;
    let heads = [
        "file",
        "prompt, tokens/s",
        "llama.cpp",
        "decoding",
        "llama.cpp",
        "share of bandwidth",
        "peak over file, MB",
    ];
    let (mut table, mut targets) = (Table::new(heads), Targets::new());
    for (file, peak) in files.iter().zip(peaks) {
        let (model, name, bytes) = (load(file)?, name(file), fs::metadata(file)?.len() as f64);
        let (prompt, as_large) = (ids(&model, PROMPT), Tensor::<f32, _>::ones([bytes as usize / 4]).copy());
        let [mut ours, mut theirs] = [[0f64; 2]; 2];
        let mut reading = f64::INFINITY;
        for _ in 0..passes {
            for _ in 0..2 {
                ours[0] = ours[0].max(
                    PROMPT as f64 / best_of(Duration::ZERO, || model.logits(&prompt, &mut model.cache())),
                );
                ours[1] = ours[1].max(DECODED as f64 / best_of(Duration::ZERO, || decode(&model)));
            }
            reading = reading.min(best_of(Duration::from_millis(100), || as_large.sum()));
            let latest = llama_cpp::speeds(llama_cpp, file, settings)?;
            theirs = [0, 1].map(|test| theirs[test].max(latest[test]));
        }
        let beyond = (peak as f64 - bytes) / 1e6;
        let cells = [ours[0], theirs[0], ours[1], theirs[1], ours[1] * reading, beyond];
        table.row([name.clone()].into_iter().chain(cells.map(figure)));
        targets.at_least(
            &format!("{name}, the prompt's speed over llama.cpp's"),
            0.9,
            Some(ours[0] / theirs[0]),
        );
        targets.at_least(
            &format!("{name}, decoding's speed over llama.cpp's"),
            1.0,
            Some(ours[1] / theirs[1]),
        );
        targets.at_most(
            &format!("{name}, MB of peak memory beyond the file, with the cache"),
            100.0,
            Some(beyond),
        );
    }
    println!("{table}");
    targets.print();
    Ok(())
}

fn perplexity(Files { files, llama_cpp }: &Files, text: &Path, settings: &Settings) -> Result<()> {
    let ids: Vec<u32> =
        Python::start(settings, "llama.py", "torch")?.call("tokenize", json!({ "file": text }))?;
    ensure!(ids.len() >= WINDOWS * WINDOW, "{} has only {} tokens", text.display(), ids.len());
    let (mut table, mut targets) = (Table::new(["file", "perplexity", "llama.cpp"]), Targets::new());
    for file in files {
        let (model, scored) = (load(file)?, WINDOW / 2..WINDOW - 1);
        let surprise = |window: &[u32]| {
            let cache = &mut model.cache();
            _ = model.logits(&window[..scored.start], cache);
            let logs = model.all_logits(&window[scored.clone()], cache).log_softmax(1);
            window[scored.start + 1..]
                .iter()
                .enumerate()
                .map(|(at, &id)| -f64::from(logs[[at, id as usize]]))
                .sum::<f64>()
        };
        let ours = (ids.chunks(WINDOW).take(WINDOWS).map(surprise).sum::<f64>()
            / (WINDOWS * scored.len()) as f64)
            .exp();
        let theirs = llama_cpp::perplexity(llama_cpp, file, text, settings)?;
        table.row([name(file), format!("{ours:.4}"), format!("{theirs:.4}")]);
        targets.at_most(
            &format!("{}, the difference in percent", name(file)),
            1.0,
            Some(100.0 * (ours / theirs - 1.0).abs()),
        );
    }
    println!("{table}");
    targets.print();
    Ok(())
}

fn long_prompt(passes: usize, settings: &Settings) -> Result<()> {
    let mut torch = Python::start(settings, "llama.py", "torch")?;
    let model = load(&torch.call::<PathBuf>("download", json!({}))?)?;
    let (ids, version) = (ids(&model, LONG_PROMPT), torch.version.clone());
    let read = |len: usize| model.logits(&ids[..len], &mut model.cache());
    let ((_, half), (ours, whole)) =
        (memory::peak(|| read(LONG_PROMPT / 2)), memory::peak(|| read(LONG_PROMPT)));
    let theirs: Vec<f32> = torch.call("prepare", json!({ "ids": ids }))?;
    ensure!(ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() <= 1e-2), "the logits differ");
    let turns: &mut [Turn<'_>] =
        &mut [Box::new(|length| Ok(best_of(length, || read(LONG_PROMPT)))), torch.turn("prompt")];
    let seconds = race_for(passes, turns, settings)?;
    println!(
        "{LONG_PROMPT} tokens take {} s, and {} s in PyTorch {version}.",
        figure(seconds[0]),
        figure(seconds[1])
    );
    println!(
        "The heap's peak is {} MB, and {} MB for half as many.\n",
        figure(whole as f64 / 1e6),
        figure(half as f64 / 1e6)
    );
    let mut targets = Targets::new();
    targets.at_least("PyTorch's time over ours", 1.3, Some(seconds[1] / seconds[0]));
    targets.at_most("Peak memory over that for half the length", 2.0, Some(whole as f64 / half as f64));
    targets.print();
    Ok(())
}

pub fn run(options: &Options, settings: &Settings) -> Result<()> {
    let start = || println!("## Llama: {}\n", settings.describe());
    match &options.part {
        Part::Once { file } => load(file).map(|model| decode(&model)),
        Part::Speed { files, passes } => {
            start();
            speed(files, *passes, settings)
        }
        Part::Perplexity { files, text } => {
            start();
            perplexity(files, text, settings)
        }
        Part::Prompt { passes } => {
            start();
            long_prompt(*passes, settings)
        }
    }
}
