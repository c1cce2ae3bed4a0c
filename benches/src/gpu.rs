//! Single ops on the GPU, beside PyTorch on CUDA. Every operand is `f32`, and already on the device.

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::json;
use tenshape::prelude::*;

use crate::python::Python;
use crate::settings::Settings;
use crate::table::{Table, Targets, figure};
use crate::timing::{Turn, best_of, race};

/// A sample is this many calls and one wait.
const CALLS: usize = 20;
const STANDARD: usize = 4096;
/// Parts of the names of adapters that run on the CPU.
const EMULATORS: [&str; 3] = ["llvmpipe", "SwiftShader", "Basic Render"];

#[derive(Args)]
pub struct Options {
    /// The side of the 4k matrices, with the other lengths in proportion
    #[arg(long, default_value_t = STANDARD as u16, value_parser = clap::value_parser!(u16).range(4..))]
    size: u16,
    /// Time tenshape alone
    #[arg(long)]
    alone: bool,
}

type X<B> = Tensor<f32, DynShape, B>;
type Work<B> = fn(&Inputs<B>) -> X<B>;

#[derive(Tensors)]
struct Inputs<B: Backend = Cpu> {
    vectors: [X<B>; 3],
    small: X<B>,
    matrices: [X<B>; 2],
    row: X<B>,
    quarter: X<B>,
}

/// Each has its name, the most that its time may be over PyTorch's, and its work.
fn workloads<B: Backend>() -> [(&'static str, Option<f64>, Work<B>); 11] {
    [
        ("copy_16m", Some(1.25), |x| Tensor::concat_all(0, &x.vectors[..1])),
        ("add_1k", None, |x| &x.small + &x.small),
        ("add_16m", Some(1.25), |x| &x.vectors[0] + &x.vectors[1]),
        ("exp_16m", Some(1.25), |x| x.vectors[0].exp()),
        ("chain_16m", Some(1.0), |Inputs { vectors: [a, b, c], .. }| {
            ((a.lazy() * b + c).tanh() * 0.5).eval()
        }),
        ("sum_16m", Some(1.25), |x| x.vectors[0].sum().into_dyn()),
        ("transpose_4k", Some(1.0), |x| x.matrices[0].transpose().contiguous()),
        ("softmax_4k", Some(1.25), |x| x.matrices[0].softmax(-1)),
        ("layernorm_4k", Some(1.25), |x| x.matrices[0].layer_norm(&x.row, &x.row, 1e-5)),
        ("matmul_1024", None, |x| x.quarter.matmul(&x.quarter)),
        ("matmul_4096", Some(2.0), |x| x.matrices[0].matmul(&x.matrices[1])),
    ]
}

fn inputs(side: usize) -> Inputs {
    let generator = &mut Generator::new(0);
    let mut random = |dims: &[usize]| Tensor::uniform(dims, -3.0..3.0, generator);
    Inputs {
        vectors: [(); 3].map(|()| random(&[side * side])),
        small: random(&[1024]),
        matrices: [(); 2].map(|()| random(&[side, side])),
        row: random(&[side]),
        quarter: random(&[side / 4, side / 4]),
    }
}

pub fn run(options: &Options, settings: &Settings) -> Result<()> {
    let (gpu, side) = (Gpu::new()?, usize::from(options.size));
    let mut torch = (!options.alone).then(|| Python::start(settings, "gpu.py", "torch")).transpose()?;
    println!("## GPU: f32, size {side}, on {}\n", gpu.name());
    if let Some(torch) = &mut torch {
        let card: Option<String> = torch.call("prepare", json!({ "side": side, "calls": CALLS }))?;
        let card = card.ok_or_else(|| anyhow::anyhow!("PyTorch finds no CUDA device; pass `--alone`"))?;
        println!("PyTorch {} runs on {card}.\n", torch.version);
    }
    let is_emulated = EMULATORS.iter().any(|name| gpu.name().contains(name));
    if is_emulated {
        println!("This adapter runs on the CPU. These are not a GPU's times.\n");
    }

    let on_cpu = inputs(side);
    let on_gpu = on_cpu.try_to(&gpu)?;
    let (mut table, mut targets) = (Table::new(["workload", "tenshape, µs", "PyTorch, µs"]), Targets::new());
    for ((name, most, work), (.., reference)) in workloads::<Gpu>().into_iter().zip(workloads::<Cpu>()) {
        eprintln!("timing {name}");
        let expected = reference(&on_cpu);
        let allowed = 1e-4 * f64::from(expected.abs().max().item());
        ensure!(
            work(&on_gpu).try_to_cpu()?.all_close(&expected, 0.0, allowed),
            "{name} differs from the CPU's"
        );
        // Commands run in order, so reading one element of the last result waits for them all.
        let sample = || {
            (1..CALLS).for_each(|_| drop(work(&on_gpu)));
            work(&on_gpu).flatten().slice(s![0]).to_cpu()
        };
        let mut turns: Vec<Turn<'_>> = vec![Box::new(|length| Ok(best_of(length, sample)))];
        turns.extend(torch.as_mut().map(|torch| torch.turn(name)));
        let times = race(&mut turns, settings)?;
        let micros = |peer: usize| figure(times.get(peer).map(|seconds| seconds * 1e6 / CALLS as f64));
        table.row([name.to_owned(), micros(0), micros(1)]);
        if let Some(most) = most.filter(|_| side == STANDARD && !is_emulated) {
            targets.at_most(
                &format!("`{name}`, time over PyTorch's"),
                most,
                times.get(1).map(|theirs| times[0] / theirs),
            );
        }
    }
    println!("{table}");
    targets.print();
    Ok(())
}
