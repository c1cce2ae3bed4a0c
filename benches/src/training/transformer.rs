//! The gradient, by all of MiniLM's weights, of the mean similarity of 8 sentences of 128 tokens.

use std::path::Path;

use anyhow::{Result, ensure};
use minilm::{MiniLm, Tokens};
use serde_json::json;
use tenshape::prelude::*;

use crate::model::tokens;
use crate::python::Python;
use crate::settings::Settings;
use crate::table::{Table, Targets, figure};
use crate::timing::{Turn, best_of, long_race};

const SIZE: [usize; 2] = [8, 128];

fn gradient(model: &MiniLm, tokens: &Tokens) -> MiniLm {
    let similarity = |model: &MiniLm<Grad>| {
        let embeddings = model.embed(tokens);
        embeddings.matmul(&embeddings.transpose()).mean()
    };
    value_and_grad(model, similarity).1
}

/// Returns the model, and the norm of its whole gradient.
pub fn in_tenshape(weights: &Path) -> Result<(MiniLm, f32)> {
    let model = MiniLm::load_safetensors(weights)?;
    let mut squares = 0.0;
    let _ = gradient(&model, &tokens(SIZE)).map_tensors::<f32>(|part| {
        squares += part.flatten().dot(&part.flatten()).item();
        part.clone()
    });
    Ok((model, squares.sqrt()))
}

pub fn in_torch(settings: &Settings) -> Result<(Python, f32)> {
    let Tokens { ids, mask } = tokens(SIZE);
    let mut torch = Python::start(settings, "training.py", "torch")?;
    let norm = torch.call("minilm", json!({ "dims": SIZE, "ids": ids.to_vec(), "mask": mask.to_vec() }))?;
    Ok((torch, norm))
}

/// `peaks` are the megabytes of processes that take the gradient once, in tenshape and in PyTorch.
pub fn measure(
    weights: &Path,
    settings: &Settings,
    peaks: [f64; 2],
    table: &mut Table,
    targets: &mut Targets,
) -> Result<()> {
    let ((model, ours), (mut torch, theirs), tokens) =
        (in_tenshape(weights)?, in_torch(settings)?, tokens(SIZE));
    ensure!((ours - theirs).abs() <= 1e-3 * theirs, "the gradients' norms are {ours} and {theirs}");
    let mut turns: [Turn<'_>; 2] =
        [Box::new(|length| Ok(best_of(length, || gradient(&model, &tokens)))), torch.turn("minilm")];
    let times = long_race(&mut turns, settings)?;
    for ((name, time), peak) in ["tenshape", "PyTorch"].into_iter().zip(&times).zip(peaks) {
        table.row([
            format!("MiniLM 8x128, {name}"),
            figure(time * 1e3),
            figure(time / times[0]),
            figure(peak),
        ]);
    }
    targets.at_least("MiniLM, PyTorch's time over ours", 1.15, Some(times[1] / times[0]));
    targets.at_most("MiniLM, our peak memory over PyTorch's", 1.0, Some(peaks[0] / peaks[1]));
    Ok(())
}
