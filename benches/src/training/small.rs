//! One step of Adam on a batch of 50, in a network of 64, 128 and 10 units.

use std::path::Path;

use anyhow::{Result, ensure};
use candle_core::{Device, Var};
use candle_nn::{AdamW, Optimizer, ParamsAdamW};
use serde_json::json;
use tenshape::nn::Linear;
use tenshape::optim::Adam;
use tenshape::prelude::*;

use crate::python::Python;
use crate::settings::Settings;
use crate::table::{Table, Targets, figure};
use crate::timing::{Turn, best_of, long_race};

const BATCH: usize = 50;
/// Small, so that the gradients stay far from subnormal while one batch is repeated.
const RATE: f64 = 1e-5;
/// The libraries' losses are compared after this many steps.
const CHECKED_STEPS: usize = 20;

#[derive(Tensors)]
struct Network<B: Backend = Cpu> {
    hidden: Linear<f32, shape![64, 128], B>,
    output: Linear<f32, shape![128, 10], B>,
}

#[derive(Tensors)]
struct Start {
    network: Network,
    x: Tensor<f32, shape![{ BATCH }, 64]>,
    y: Tensor<i64, shape![{ BATCH }]>,
}

fn start() -> Start {
    let generator = &mut Generator::new(0);
    Start {
        network: Network {
            hidden: Linear::new(shape![64, 128], generator),
            output: Linear::new(shape![128, 10], generator),
        },
        x: Tensor::uniform(shape![{ BATCH }, 64], 0.0..1.0, generator),
        y: Tensor::uniform(shape![{ BATCH }], 0..10, generator),
    }
}

fn in_tenshape() -> impl FnMut() -> f32 {
    let Start { mut network, x, y } = start();
    let mut adam = Adam::new(&network, RATE);
    move || {
        let (loss, grads) = value_and_grad(&network, |Network { hidden, output }| {
            output.forward(&hidden.forward(&x).relu()).cross_entropy(&y)
        });
        adam.step(&mut network, &grads);
        loss.item()
    }
}

fn in_candle(file: &Path) -> Result<impl FnMut() -> Result<f32> + use<>> {
    let tensors = candle_core::safetensors::load(file, &Device::Cpu)?;
    let names = ["hidden.weight", "hidden.bias", "output.weight", "output.bias"];
    let variable = |name| Var::from_tensor(&tensors[&format!("network.{name}")]);
    let p: Vec<Var> = names.into_iter().map(variable).collect::<Result<_, _>>()?;
    let mut adam = AdamW::new(p.clone(), ParamsAdamW { lr: RATE, weight_decay: 0.0, ..Default::default() })?;
    let (x, y) = (tensors["x"].clone(), tensors["y"].clone());
    Ok(move || {
        let hidden = x.matmul(&p[0].t()?)?.broadcast_add(&p[1])?.relu()?;
        let loss = candle_nn::loss::cross_entropy(&hidden.matmul(&p[2].t()?)?.broadcast_add(&p[3])?, &y)?;
        adam.backward_step(&loss)?;
        Ok(loss.to_scalar()?)
    })
}

pub fn train(steps: usize) -> Result<()> {
    let losses = std::iter::repeat_with(in_tenshape()).take(steps);
    ensure!(losses.last().is_some_and(f32::is_finite), "the loss is not finite");
    Ok(())
}

/// `peaks` are the megabytes of processes that take 100 and 10,000 steps.
pub fn measure(settings: &Settings, peaks: [f64; 2], table: &mut Table, targets: &mut Targets) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("start.safetensors");
    start().save_safetensors(&file)?;
    let (mut ours, mut candle) = (in_tenshape(), in_candle(&file)?);
    let mut torch = Python::start(settings, "training.py", "torch")?;

    let torch_losses: Vec<f32> =
        torch.call("small", json!({ "file": file, "rate": RATE, "steps": CHECKED_STEPS }))?;
    for in_torch in torch_losses {
        let losses = [ours(), in_torch, candle()?];
        ensure!(losses.iter().all(|loss| (loss - losses[0]).abs() < 1e-5), "the losses differ: {losses:?}");
    }

    let mut turns: [Turn<'_>; 3] = [
        Box::new(|length| Ok(best_of(length, &mut ours))),
        torch.turn("small"),
        Box::new(|length| Ok(best_of(length, &mut candle))),
    ];
    let times = long_race(&mut turns, settings)?;
    for (name, time) in ["tenshape", "PyTorch", "candle"].into_iter().zip(&times) {
        let ours = name == "tenshape";
        let peak = figure(ours.then_some(peaks[1]));
        table.row([format!("small step, {name}"), figure(time * 1e3), figure(time / times[0]), peak]);
        targets.at_least(
            &format!("small step, {name}'s time over ours"),
            2.0,
            (!ours).then_some(time / times[0]),
        );
    }
    targets.at_most("peak memory of 10,000 steps over that of 100", 1.05, Some(peaks[1] / peaks[0]));
    Ok(())
}
