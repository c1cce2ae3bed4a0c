//! Trains a small network on handwritten digits, saves it as safetensors, and tests what it loads back.
//!
//! `cargo run --release --features rand,safetensors --example train [CHECKPOINT]`
//!
//! With the feature `gpu` too, it trains on the GPU.

use std::error::Error;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use tenshape::prelude::*;

mod adam;
mod network;
#[path = "../digits/read.rs"]
mod read;

use adam::Adam;
use network::Network;

const DIGITS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/digits/digits.csv");
const TRAINING_ROWS: usize = 1500;
const BATCH: usize = 50;

/// Returns how many of the test digits the reloaded network gets right.
fn run(
    on: &impl Backend,
    epochs: usize,
    checkpoint: &Path,
    out: &mut impl Write,
) -> Result<i64, Box<dyn Error>> {
    let (pixels, digits) = read::images(Path::new(DIGITS))?;
    let pixels = pixels.cast::<f32>() / 16;
    let (x_test, y_test) = (pixels.slice(s![TRAINING_ROWS..]), digits.slice(s![TRAINING_ROWS..]));

    let mut generator = Generator::new(0);
    let mut network = Network::new(&mut generator).to(on);
    let mut adam = Adam::new(&network, 0.01);
    for epoch in 1..=epochs {
        let shuffled = Tensor::<f32, _>::uniform([TRAINING_ROWS], 0.0..1.0, &mut generator).argsort(0);
        let mut losses = Vec::new();
        for rows in shuffled.reshape(to![_, { BATCH }]).unstack(Axis::<0>) {
            let (x, y) = (pixels.take(Axis::<0>, &rows), digits.take(Axis::<0>, &rows));
            let (loss, grads) = value_and_grad(&network, |network| network.loss(&x, &y));
            network = adam.step(&network, &grads);
            losses.push(loss);
        }
        let mut logs = Logs::new();
        logs.insert("epoch", epoch);
        logs.insert("loss", Tensor::stack_all(0, losses).mean());
        logs.insert("test loss", network.loss(&x_test, &y_test));
        writeln!(out, "{:.4}", logs.resolve())?;
    }

    network.save_safetensors(checkpoint)?;
    let reloaded = Network::load_safetensors(checkpoint)?.to(on);
    assert_eq!(reloaded.logits(&x_test).to_cpu(), network.logits(&x_test).to_cpu());
    let right = reloaded.right(&x_test, &y_test).to_cpu().item();
    writeln!(out, "reloaded {}: {right} of {} right", checkpoint.display(), y_test.len())?;
    Ok(right)
}

fn backend() -> Result<impl Backend, Box<dyn Error>> {
    #[cfg(feature = "gpu")]
    let backend = Gpu::new()?;
    #[cfg(not(feature = "gpu"))]
    let backend = Cpu;
    println!("training on {backend:?}");
    Ok(backend)
}

fn main() -> ExitCode {
    let checkpoint = std::env::args_os().nth(1).map_or_else(|| "digits.safetensors".into(), PathBuf::from);
    match backend().and_then(|on| run(&on, 15, &checkpoint, &mut io::stdout())) {
        Ok(_) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

#[test]
fn the_reloaded_network_has_learnt() {
    let folder = tempfile::tempdir().unwrap();
    let checkpoint = folder.path().join("digits.safetensors");
    let on_cpu = run(&Cpu, 3, &checkpoint, &mut io::sink()).unwrap();
    let chosen = run(&backend().unwrap(), 3, &checkpoint, &mut io::sink()).unwrap();
    assert!(on_cpu >= 255 && chosen >= 255, "{on_cpu} and {chosen} of 297");
}
