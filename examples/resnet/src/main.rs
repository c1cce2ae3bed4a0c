//! Prints what some photos most likely show.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Error, Result};
use clap::{Parser, value_parser};
use resnet::{Batch, CLASSES, Files, Images, ResNet18, prepare, read_photo};
use tenshape::prelude::*;

/// How many images the model takes at once, which bounds its memory.
const BATCH: usize = 16;

/// Prints the likeliest ImageNet classes of each image, by timm/resnet18.a1_in1k.
///
/// The first run downloads the model (47 MB) into the Hugging Face cache.
#[derive(Parser)]
struct Arguments {
    /// JPEG or PNG files
    #[arg(required = true, value_name = "IMAGE")]
    images: Vec<PathBuf>,
    /// How many classes to print for each image
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = value_parser!(u16).range(1..=CLASSES as i64))]
    top: u16,
    /// Read model.safetensors, and the names of the classes in config.json, from this folder, and download nothing
    #[arg(long, value_name = "DIR")]
    model: Option<PathBuf>,
}

fn main() -> ExitCode {
    let mut code = ExitCode::SUCCESS;
    let mut report = |error: Error| {
        // A decoder's message may have several lines.
        tell(&format!("error: {error:#}").lines().collect::<Vec<_>>().join(" "));
        code = ExitCode::FAILURE;
    };
    run(&Arguments::parse(), &mut report).unwrap_or_else(&mut report);
    code
}

/// An image that cannot be read is reported, and the others are still classified.
fn run(Arguments { images, top, model }: &Arguments, report: &mut impl FnMut(Error)) -> Result<()> {
    let read = |path| read_photo(path).map(|photo| (path, prepare(&photo))).map_err(&mut *report).ok();
    let mut inputs = images.iter().map(PathBuf::as_path).filter_map(read).peekable();
    // The download would be in vain without an image.
    if inputs.peek().is_none() {
        return Ok(());
    }
    let (model, labels) = load(model.as_deref())?;
    while inputs.peek().is_some() {
        let (paths, squares): (Vec<_>, Vec<_>) = inputs.by_ref().take(BATCH).unzip();
        let batch: Images = Tensor::stack_all(Axis::<0>, squares).into_shape();
        let (chances, classes) = model.logits(&batch).softmax(Axis::<1>).top_k(Axis::<1>, usize::from(*top));
        let mut text = String::new();
        for ((path, chances), classes) in paths.iter().zip(chances.unstack(Batch)).zip(classes.unstack(Batch))
        {
            text += &format!("{}\n", path.display());
            for (chance, &class) in chances.iter().zip(classes.iter()) {
                text += &format!("{:6.1}%  {}\n", 100.0 * chance, labels[class as usize]);
            }
        }
        match io::stdout().write_all(text.as_bytes()) {
            // The reader has all that it wants.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => break,
            written => written.map_err(|error| Error::new(error).context("cannot write the result"))?,
        }
    }
    Ok(())
}

fn load(folder: Option<&Path>) -> Result<(ResNet18, Vec<String>)> {
    let files = Files::find(folder)?;
    let model = files.model()?;
    let labels = files.labels()?.unwrap_or_else(|| {
        tell("note: for the names of the classes, put config.json from microsoft/resnet-50 beside the model");
        (0..CLASSES).map(|class| format!("class {class}")).collect()
    });
    Ok((model, labels))
}

/// As `eprintln!`, which would panic on a closed pipe.
fn tell(message: &str) {
    let _ = writeln!(io::stderr(), "{message}");
}
