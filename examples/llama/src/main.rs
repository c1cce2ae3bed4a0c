//! Answers a prompt, continues a text, or fine-tunes the model.

mod train;

use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Error, Result, bail, ensure};
use clap::Parser;
use llama::{Adapter, Config, Files, Llama, Sampler, Sampling, Vocabulary};

use crate::train::Training;

/// Answers a prompt with a language model of the Llama family, or fine-tunes the model on a text.
///
/// The first run downloads the model (269 MB for the default) into the Hugging Face cache.
#[derive(Parser)]
#[command(allow_negative_numbers = true)]
struct Arguments {
    /// What to ask, in quotes
    #[arg(required_unless_present = "train")]
    prompt: Option<String>,
    /// A name on the Hugging Face Hub, a folder, a GGUF file, or owner/name/file.gguf on the Hub
    #[arg(long, value_name = "X", default_value = "HuggingFaceTB/SmolLM2-135M-Instruct")]
    model: PathBuf,
    /// A folder with a LoRA adapter, from --train or from PEFT, to answer with or to train further
    #[arg(long, value_name = "FOLDER")]
    adapter: Option<PathBuf>,
    /// Continue the prompt as it is, without the chat template
    #[arg(long)]
    raw: bool,
    /// A system message, in place of the template's own
    #[arg(long, value_name = "TEXT", conflicts_with = "raw")]
    system: Option<String>,
    /// Print only a JSON array of the new token ids, with the end token if one came; with --train, of the losses
    #[arg(long)]
    json: bool,
    /// Stop after this many new tokens
    #[arg(long, value_name = "N", default_value_t = 512)]
    tokens: usize,
    /// Always take the likeliest token, whatever the options below say
    #[arg(long)]
    greedy: bool,
    /// Higher is more varied, and 0 is greedy
    #[arg(long, value_name = "T", default_value_t = 0.7, value_parser = not_negative)]
    temperature: f64,
    /// Sample from this many of the likeliest tokens, or from all with 0
    #[arg(long, value_name = "K", default_value_t = 40)]
    top_k: usize,
    /// Of those, keep the fewest that together have this probability
    #[arg(long, value_name = "P", default_value_t = 0.9, value_parser = probability)]
    top_p: f64,
    /// Repeat the run that reported this seed [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    training: Training,
}

fn not_negative(text: &str) -> Result<f64> {
    text.parse()
        .ok()
        .filter(|number| (0.0..f64::INFINITY).contains(number))
        .context("expected a number, 0 or more")
}

fn probability(text: &str) -> Result<f64> {
    text.parse().ok().filter(|number| (0.0..=1.0).contains(number)).context("expected a number from 0 to 1")
}

fn main() -> ExitCode {
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(help) if !help.use_stderr() => help.exit(),
        Err(error) => {
            // The first paragraph says what is wrong.
            let message = error.to_string();
            let lines: Vec<_> = message.lines().map(str::trim).take_while(|line| !line.is_empty()).collect();
            let is_stray = error.kind() == clap::error::ErrorKind::UnknownArgument;
            let advice =
                if is_stray { "; quote the prompt, after `--` if it starts with a dash" } else { "" };
            tell(&format!("{}{advice}; see --help", lines.join(" ")));
            return ExitCode::from(2);
        }
    };
    match run(&arguments) {
        Ok(()) => ExitCode::SUCCESS,
        // The reader has all that it wants.
        Err(error) if error.downcast_ref().map(io::Error::kind) == Some(ErrorKind::BrokenPipe) => {
            ExitCode::SUCCESS
        }
        Err(error) => {
            tell(&format!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: &Arguments) -> Result<()> {
    ensure!(arguments.prompt.as_deref() != Some(""), "the prompt is empty");
    let text = arguments.training.text()?;
    let files = Files::find(&arguments.model)?;
    #[allow(unsafe_code, reason = "mapping spares a copy of the weights")]
    // SAFETY: this program never writes a model's files, and the README tells the user not to while it runs. The Hub's
    // clients replace a file by renaming.
    let (mut model, vocabulary) = unsafe { files.map() }?;
    let adapter = arguments.adapter.as_deref().map(|folder| Adapter::load(folder, model.config()));
    let adapter = adapter.transpose().map_err(Error::from_boxed)?;
    let seed = arguments.seed.unwrap_or_else(|| fastrand::u32(..).into());
    if let Some(text) = text {
        let losses = arguments.training.run(&text, (&model, &vocabulary), adapter, seed)?;
        return if arguments.json { print(&(serde_json::to_string(&losses)? + "\n")) } else { Ok(()) };
    }
    if let Some(adapter) = adapter {
        model.set_adapter(&adapter);
    }
    let prompt = encode(arguments, &vocabulary)?;
    check(&prompt, model.config())?;
    generate(arguments, &model, &vocabulary, &prompt, seed)
}

fn encode(Arguments { prompt, raw, system, .. }: &Arguments, vocabulary: &Vocabulary) -> Result<Vec<u32>> {
    let prompt = prompt.as_deref().expect("without --train, the prompt is required");
    if *raw {
        return vocabulary.encode_raw(prompt);
    }
    let template = vocabulary.template.clone().or_else(|| {
        let chat_ml = vocabulary.chat_ml()?;
        tell("note: the model has no chat template, but has the markers of ChatML, so that is used; --raw uses none");
        Some(chat_ml)
    });
    let template =
        template.context("the model has no chat template; pass --raw to continue the prompt as it is")?;
    vocabulary.encode_chat(&template.render(system.as_deref(), prompt)?)
}

fn check(prompt: &[u32], config: &Config) -> Result<()> {
    let (count, context) = (prompt.len(), config.context);
    ensure!(count > 0, "the prompt gives no tokens");
    ensure!(
        count < context,
        "the prompt has {count} tokens, but the model's context holds {context}, reply included"
    );
    check_vocabulary(prompt, config)
}

fn check_vocabulary(ids: &[u32], &Config { vocabulary, .. }: &Config) -> Result<()> {
    if let Some(id) = ids.iter().find(|&&id| id as usize >= vocabulary) {
        bail!("the tokenizer gives the token {id}, but the model has only {vocabulary}");
    }
    Ok(())
}

fn generate(
    arguments: &Arguments,
    model: &Llama,
    vocabulary: &Vocabulary,
    prompt: &[u32],
    seed: u64,
) -> Result<()> {
    let Arguments { raw, json, tokens, greedy, temperature, top_k, top_p, .. } = *arguments;
    let sampling = Sampling { temperature: if greedy { 0.0 } else { temperature }, top_k, top_p };
    let mut sampler = Sampler::new(sampling, seed);
    // A reply is a new text, whose first word has no space before it.
    let mut stream = vocabulary.stream(if raw { prompt } else { &[] });
    let limit = tokens.min(model.config().context - prompt.len());

    let (mut cache, mut new) = (model.cache(), Vec::new());
    let (mut reading, mut writing, mut has_ended) = (Duration::ZERO, Duration::ZERO, false);
    while new.len() < limit && !has_ended {
        let (unread, clock) = match new.last() {
            None => (prompt, &mut reading),
            Some(last) => (std::slice::from_ref(last), &mut writing),
        };
        let start = Instant::now();
        let id = sampler.sample(&model.logits(unread, &mut cache))?;
        *clock += start.elapsed();
        new.push(id);
        has_ended = vocabulary.is_end(id);
        if !json && !has_ended {
            print(&stream.push(id)?)?;
        }
    }
    print(&(if json { serde_json::to_string(&new)? } else { stream.finish()? } + "\n"))?;

    if !has_ended && limit < tokens {
        tell(&format!(
            "note: stopped because the model's context of {} tokens is full",
            model.config().context
        ));
    }
    // The first new token comes from reading the prompt.
    let (read, written) = (speed(prompt.len(), reading), speed(new.len().saturating_sub(1), writing));
    let seed = if sampling.temperature == 0.0 { String::new() } else { format!("; seed {seed}") };
    tell(&format!("prompt tokens: {}{read}; new tokens: {}{written}{seed}", prompt.len(), new.len()));
    Ok(())
}

fn speed(tokens: usize, time: Duration) -> String {
    if time.is_zero() {
        String::new()
    } else {
        format!(" at {:.1} tokens/s", tokens as f64 / time.as_secs_f64())
    }
}

/// Shows `text` at once.
fn print(text: &str) -> Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(text.as_bytes()).and_then(|()| out.flush()).context("cannot write the result")
}

/// As `eprintln!`, which would panic on a closed pipe.
fn tell(message: &str) {
    let _ = writeln!(io::stderr(), "{message}");
}
