//! The MiniLM example's model, beside PyTorch, candle and ONNX Runtime.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use minilm::{Tokens, VOCABULARY};
use serde_json::json;

use crate::memory;
use crate::python::Python;
use crate::settings::Settings;
use crate::table::{Table, Targets, figure};
use crate::timing::long_race;

mod in_candle;
mod runner;

use runner::{Library, Runner};

const TOLERANCE: f32 = 1e-4;

#[derive(Args)]
pub struct Options {
    /// Batches, each as sentences by tokens
    #[arg(value_parser = size, default_values = ["1x16", "8x128"])]
    sizes: Vec<[usize; 2]>,
    /// The peers to time
    #[arg(long, value_delimiter = ',', default_value = "torch,candle,onnx")]
    peers: Vec<Library>,
    /// Time tenshape alone
    #[arg(long, conflicts_with = "peers")]
    alone: bool,
    /// The model.safetensors of all-MiniLM-L6-v2, for the Rust libraries; otherwise Python downloads it
    #[arg(long, value_name = "FILE")]
    weights: Option<PathBuf>,
    /// Only load the model in this library and run it once: the process whose peak memory is reported
    #[arg(long, hide = true)]
    once: Option<Library>,
}

fn size(text: &str) -> Result<[usize; 2], &'static str> {
    match text.split_once('x').map(|(sentences, tokens)| (sentences.parse(), tokens.parse())) {
        Some((Ok(sentences @ 1..=256), Ok(tokens @ 1..=512))) => Ok([sentences, tokens]),
        _ => Err("expected a size such as 8x128, of up to 256 sentences and 512 tokens"),
    }
}

/// Seeded ids. Each sentence is a token shorter than the one before, so that the masks matter.
pub fn tokens([sentences, tokens]: [usize; 2]) -> Tokens {
    let mut random = fastrand::Rng::with_seed(0);
    let sentence = |row| (row % tokens..tokens).map(|_| random.u32(..VOCABULARY as u32)).collect();
    let ids: Vec<Vec<u32>> = (0..sentences).map(sentence).collect();
    Tokens::padded(&ids.iter().map(Vec::as_slice).collect::<Vec<_>>())
}

fn peak_megabytes(library: Library, size: &str, weights: &Path, settings: &Settings) -> Result<f64> {
    let mut command = Command::new(env::current_exe()?);
    command.args(["model", size, "--once", library.to_possible_value().expect("none is skipped").get_name()]);
    command.arg("--weights").arg(weights).arg("--python").arg(&settings.python);
    command.args(["--threads", &settings.threads.to_string()]);
    Ok(memory::usage(&mut command)?.peak_bytes as f64 / 1e6)
}

/// Each library's best time, once its embeddings have agreed with the first's.
fn milliseconds(runners: &mut [(Library, Runner)], tokens: &Tokens, settings: &Settings) -> Result<Vec<f64>> {
    let (mut ours, mut turns) = (None, Vec::new());
    for (library, runner) in runners {
        let (theirs, turn) = runner.prepare(tokens)?;
        let ours: &Vec<f32> = ours.get_or_insert_with(|| theirs.clone());
        let agree =
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() <= TOLERANCE);
        ensure!(agree, "the embeddings of tenshape and {} differ by more than {TOLERANCE}", library.title());
        turns.push(turn);
    }
    Ok(long_race(&mut turns, settings)?.into_iter().map(|seconds| seconds * 1e3).collect())
}

/// The file that was given, or else the one that Python downloads.
pub fn weights(given: Option<&Path>, settings: &Settings) -> Result<PathBuf> {
    match given {
        Some(weights) => Ok(weights.to_owned()),
        None => Python::start(settings, "model.py", "huggingface_hub")?.call("download", json!({})),
    }
}

pub fn run(options: &Options, settings: &Settings) -> Result<()> {
    let weights = weights(options.weights.as_deref(), settings)?;
    if let Some(library) = options.once {
        return Runner::load(library, &weights, settings)?.prepare(&tokens(options.sizes[0])).map(drop);
    }
    let libraries = [&[Library::Tenshape][..], if options.alone { &[][..] } else { &options.peers }].concat();
    let names: Vec<_> =
        options.sizes.iter().map(|[sentences, tokens]| format!("{sentences}x{tokens}")).collect();

    // Before this process loads a model, which would count towards its children's peaks.
    let peaks = |name: &String| {
        eprintln!("measuring memory at {name}");
        libraries.iter().map(|&library| peak_megabytes(library, name, &weights, settings)).collect()
    };
    let peaks: Vec<Vec<f64>> = names.iter().map(peaks).collect::<Result<_>>()?;

    let load = |&library| Ok((library, Runner::load(library, &weights, settings)?));
    let mut runners: Vec<_> = libraries.iter().map(load).collect::<Result<_>>()?;
    let mut table = Table::new(["tokens, library", "ms", "over ours", "peak MB"]);
    let mut targets = Targets::new();
    for ((&size, name), peaks) in options.sizes.iter().zip(&names).zip(peaks) {
        eprintln!("timing {name}");
        let times = milliseconds(&mut runners, &tokens(size), settings)?;
        for ((&library, &time), &peak) in libraries.iter().zip(&times).zip(&peaks) {
            let (title, ratio) = (library.title(), time / times[0]);
            table.row([format!("{name}, {title}"), figure(time), figure(ratio), figure(peak)]);
            if matches!((size, library), ([1, 16] | [8, 128], Library::Torch | Library::Candle)) {
                targets.at_least(&format!("{name}, {title}'s time over ours"), 1.5, Some(ratio));
                let target = format!("{name}, our peak memory over {title}'s: below 1");
                targets.check(&target, figure(peaks[0] / peak), peaks[0] < peak);
            }
        }
    }

    let version = |(library, runner): &(Library, Runner)| match runner {
        Runner::Python(python) => format!(" {} is {}.", library.title(), python.version),
        _ => String::new(),
    };
    let versions: String = runners.iter().map(version).collect();
    println!("## MiniLM: f32, {}\n", settings.describe());
    println!(
        "From token ids to embeddings. The peak is of a process that loads and runs it once.{versions}\n"
    );
    println!("{table}");
    targets.print();
    Ok(())
}
