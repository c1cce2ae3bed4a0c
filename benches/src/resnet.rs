//! The ResNet example's model beside PyTorch and ONNX Runtime, and the peak memory of its kinds of layer.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use resnet::{Batch, Images, ResNet18};
use serde_json::json;
use tenshape::prelude::*;
use tenshape::window;

use crate::memory;
use crate::python::Python;
use crate::settings::Settings;
use crate::table::{Table, Targets, figure};
use crate::timing::{Turn, best_of, race};

const TOLERANCE: f32 = 1e-3;

/// The batch, the channels in and out, the side of the input, and the window's size, stride and groups.
const LAYERS: [[usize; 7]; 9] = [
    [1, 3, 64, 224, 7, 2, 1],
    [1, 64, 64, 56, 3, 1, 1],
    [1, 128, 128, 28, 3, 1, 1],
    [1, 64, 128, 56, 3, 2, 1],
    [1, 512, 512, 7, 3, 1, 1],
    [8, 512, 512, 7, 3, 1, 1],
    [16, 64, 64, 56, 3, 1, 1],
    [1, 64, 256, 56, 1, 1, 1],
    [1, 64, 64, 56, 3, 1, 64],
];

#[derive(Args)]
pub struct Options {
    /// The images in each batch
    #[arg(default_values = ["1", "16"])]
    batches: Vec<std::num::NonZero<usize>>,
}

/// The most memory that a layer holds, its inputs included, over that of its inputs and results; and the same for its gradients.
fn peaks([batch, inputs, outputs, side, size, stride, groups]: [usize; 7]) -> [f64; 2] {
    let ones = |dims: [usize; 4]| Tensor::<f32, _>::ones(dims).copy();
    let both = (ones([batch, inputs, side, side]), ones([outputs, inputs / groups, size, size]));
    let (y, forward) =
        memory::peak(|| both.0.conv2d(&both.1, window![stride = stride, pad = size / 2, groups = groups]));
    let (_, backward) = memory::peak(|| {
        value_and_grad(&both, |(x, w)| {
            x.conv2d(w, window![stride = stride, pad = size / 2, groups = groups]).sum()
        })
    });
    let [operands, result] =
        [both.0.len() + both.1.len(), y.len()].map(|len| (len * size_of::<f32>()) as f64);
    [
        (operands + forward as f64) / (operands + result),
        (operands + backward as f64) / (2.0 * operands + result),
    ]
}

pub fn run(options: &Options, settings: &Settings) -> Result<()> {
    let mut peers = [
        Python::start(settings, "resnet.py", "torch")?,
        Python::start(settings, "resnet.py", "onnxruntime")?,
    ];
    let model = ResNet18::load_safetensors(peers[0].call::<PathBuf>("download", json!({}))?)?;
    let (folder, mut targets) = (tempfile::tempdir()?, Targets::new());
    let mut times = Table::new(["batch", "tenshape, ms", "PyTorch", "ONNX Runtime"]);
    for batch in &options.batches {
        let images: Images =
            Tensor::normal(shape![Batch = batch.get(), 3, 224, 224], 0, 1, &mut Generator::new(0));
        let (file, ours) = (folder.path().join("images.npy"), model.logits(&images).into_vec());
        images.save_npy(&file)?;
        let mut turns: Vec<Turn<'_>> = vec![Box::new(|length| Ok(best_of(length, || model.logits(&images))))];
        for peer in &mut peers {
            let theirs: Vec<f32> = peer.call("prepare", json!({ "images": file }))?;
            let agree = ours.len() == theirs.len()
                && ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() <= TOLERANCE);
            ensure!(agree, "the logits differ by more than {TOLERANCE}");
            turns.push(peer.turn("classify"));
        }
        let seconds = race(&mut turns, settings)?;
        times.row([batch.to_string()].into_iter().chain(seconds.iter().map(|seconds| figure(seconds * 1e3))));
        targets.at_least(
            &format!("A batch of {batch}, PyTorch's time over ours"),
            1.3,
            Some(seconds[1] / seconds[0]),
        );
        targets.at_least(
            &format!("A batch of {batch}, ONNX Runtime's time over ours"),
            1.0,
            Some(seconds[2] / seconds[0]),
        );
    }
    println!("## ResNet-18: f32, {}\n", settings.describe());
    println!("PyTorch is {}. ONNX Runtime is {}.\n\n{times}", peers[0].version, peers[1].version);

    let (mut table, mut most) =
        (Table::new(["layer", "peak over inputs and result", "with gradients"]), 0f64);
    for layer @ [batch, inputs, outputs, side, size, stride, groups] in LAYERS {
        let (name, peaks) = (
            format!(
                "{batch}x{inputs}x{side}x{side} to {outputs}, size {size}, stride {stride}, groups {groups}"
            ),
            peaks(layer),
        );
        table.row([name, figure(peaks[0]), figure(peaks[1])]);
        most = peaks.into_iter().fold(most, f64::max);
    }
    println!("{table}");
    targets.at_most("Peak memory over that of the inputs and results", 2.0, Some(most));
    targets.print();
    Ok(())
}
