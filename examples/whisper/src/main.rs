//! Prints what is said in WAV files.

use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Error, Result};
use clap::Parser;
use hub::Source;
use whisper::{MODEL, Transcriber, read_wav};

/// Prints a transcript of each WAV file, by openai/whisper-tiny.
///
/// The first run downloads the model (154 MB) into the Hugging Face cache.
#[derive(Parser)]
struct Arguments {
    /// The recordings, at any sample rate and of any length
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The spoken language, such as en or de. Without it, the language of each file is detected
    #[arg(long, value_name = "CODE")]
    language: Option<String>,
    /// Read model.safetensors, tokenizer.json and generation_config.json from this folder, and download nothing
    #[arg(long, value_name = "DIR")]
    model: Option<PathBuf>,
}

fn main() -> ExitCode {
    let mut status = ExitCode::SUCCESS;
    let mut report = |error: Error| {
        // `eprintln!` would panic on a closed pipe.
        let _ = writeln!(io::stderr(), "error: {error:#}");
        status = ExitCode::FAILURE;
    };
    match run(&Arguments::parse(), &mut report) {
        // The reader has all that it wants.
        Err(error)
            if error
                .downcast_ref()
                .is_some_and(|error: &io::Error| error.kind() == ErrorKind::BrokenPipe) => {}
        outcome => outcome.unwrap_or_else(report),
    }
    status
}

/// A file that cannot be read is reported, and the others go on.
fn run(Arguments { files, language, model }: &Arguments, report: &mut dyn FnMut(Error)) -> Result<()> {
    let (source, mut loaded, out) = (Source::new(MODEL, model.as_deref())?, None, &mut io::stdout().lock());
    for path in files {
        let Ok(samples) = read_wav(path).map_err(&mut *report) else { continue };
        // Only now, since the download would be in vain without a file to transcribe.
        let transcriber = match &loaded {
            Some(transcriber) => transcriber,
            None => loaded.insert(Transcriber::load(&source, language.as_deref())?),
        };
        if files.len() > 1 {
            write!(out, "{}: ", path.display())?;
        }
        for (number, text) in transcriber.transcribe(&samples).enumerate() {
            let text = text?;
            write!(out, "{}", if number == 0 { text.trim_start() } else { &text })?;
            out.flush()?;
        }
        writeln!(out)?;
    }
    Ok(())
}
