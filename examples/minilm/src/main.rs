//! Prints how alike some sentences are, or their embeddings.

use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use minilm::{Batch, Embedder, Embeddings, Files, MAX_TOKENS};
use tenshape::Gpu;

/// Prints the cosine similarity of every pair of sentences, by sentence-transformers/all-MiniLM-L6-v2.
///
/// The first run downloads the model (91 MB) into the Hugging Face cache.
#[derive(Parser)]
struct Arguments {
    /// The sentences, each in quotes
    #[arg(required = true, value_name = "SENTENCE")]
    sentences: Vec<String>,
    /// Print only a JSON array of the embeddings: 384 numbers for each sentence
    #[arg(long)]
    json: bool,
    /// Run the model on the GPU
    #[arg(long)]
    gpu: bool,
    /// Read model.safetensors and tokenizer.json from this folder, and download nothing
    #[arg(long, value_name = "DIR")]
    model: Option<PathBuf>,
}

fn main() -> ExitCode {
    let Err(error) = run(Arguments::parse()) else { return ExitCode::SUCCESS };
    tell(&format!("error: {error:#}"));
    ExitCode::FAILURE
}

fn run(Arguments { sentences, json, gpu, model }: Arguments) -> Result<()> {
    // Before the download, which would be in vain without a device.
    let gpu = gpu.then(Gpu::new).transpose()?;
    let files = model.as_deref().map_or_else(Files::from_hub, Files::in_folder)?;
    let embedder = Embedder::load(&files)?;
    let sentences: Vec<&str> = sentences.iter().map(String::as_str).collect();
    let encodings = embedder.tokenize(&sentences)?;
    for (number, encoding) in (1..).zip(&encodings) {
        if !encoding.get_overflowing().is_empty() {
            tell(&format!("note: sentence {number} is cut to its first {MAX_TOKENS} tokens"));
        }
    }
    let embeddings = match gpu {
        None => embedder.embed(&encodings),
        Some(gpu) => {
            tell(&format!("note: running on {}", gpu.name()));
            embedder.to(&gpu)?.embed(&encodings).try_to_cpu()?
        }
    };

    let out = &mut BufWriter::new(io::stdout().lock());
    let written = if json { write_json(out, &embeddings) } else { write_table(out, &embeddings, &sentences) };
    match written.and_then(|()| out.flush()) {
        // The reader has all that it wants.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write the result"),
    }
}

/// As `eprintln!`, which would panic on a closed pipe.
fn tell(message: &str) {
    let _ = writeln!(io::stderr(), "{message}");
}

fn write_json(out: &mut impl Write, embeddings: &Embeddings) -> io::Result<()> {
    let rows: Vec<_> = embeddings.unstack(Batch).into_iter().map(|row| row.into_vec()).collect();
    serde_json::to_writer(&mut *out, &rows)?;
    writeln!(out)
}

fn write_table(out: &mut impl Write, embeddings: &Embeddings, sentences: &[&str]) -> io::Result<()> {
    let width = sentences.len().to_string().len();
    write!(out, "{:width$}", "")?;
    (1..=sentences.len()).try_for_each(|number| write!(out, " {number:6}"))?;
    writeln!(out)?;
    for ((number, sentence), embedding) in (1..).zip(sentences).zip(embeddings.unstack(Batch)) {
        write!(out, "{number:width$}")?;
        embeddings.matmul(&embedding).iter().try_for_each(|similarity| write!(out, " {similarity:6.3}"))?;
        writeln!(out, "  {sentence:?}")?;
    }
    Ok(())
}
