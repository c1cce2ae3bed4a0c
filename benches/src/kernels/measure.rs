//! Readies one workload in every library, checks that they agree, and times them.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use clap::ValueEnum;
use serde_json::json;

use super::case::Case;
use super::workloads::{Op, Values, Workload};
use super::{in_candle, in_nalgebra, in_ndarray, in_tenshape, limit};
use crate::memory::Allocations;
use crate::python::Python;
use crate::settings::Settings;
use crate::timing::{Turn, race};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Peer {
    Numpy,
    Torch,
    Ndarray,
    Candle,
    Nalgebra,
}

impl Peer {
    pub fn title(self) -> &'static str {
        ["NumPy", "PyTorch", "ndarray", "candle", "nalgebra"][self as usize]
    }
}

/// A dtype that every library takes.
pub trait Shared:
    tenshape::Float + ndarray::NdFloat + candle_core::WithDType + nalgebra::RealField + bytemuck::Pod
{
}

impl Shared for f32 {}
impl Shared for f64 {}

/// The seconds that one call of a workload takes.
pub struct Row {
    pub workload: Workload,
    pub ours: f64,
    /// Ours on one thread, in a run on more.
    pub ours_on_one: Option<f64>,
    /// The least that the machine could take, if that is known.
    pub limit: Option<f64>,
    /// No entry for a peer that lacks the op.
    pub peers: BTreeMap<Peer, f64>,
    pub allocations: Allocations,
    pub result_bytes: usize,
}

impl Row {
    /// Takes each time from `again`, a later measurement of the same workload, where it is shorter.
    pub fn keep_best(&mut self, again: Self) {
        let ours = [&mut self.ours].into_iter().chain(&mut self.ours_on_one).chain(&mut self.limit);
        let later = [again.ours].into_iter().chain(again.ours_on_one).chain(again.limit);
        for (best, seconds) in ours.chain(self.peers.values_mut()).zip(later.chain(again.peers.into_values()))
        {
            *best = best.min(seconds);
        }
    }
}

/// The peers of a run, with the processes of those in Python.
pub struct Field(pub BTreeMap<Peer, Option<Python>>);

impl Field {
    pub fn start(peers: &[Peer], settings: &Settings) -> Result<Self> {
        let start = |&peer: &Peer| {
            let library = match peer {
                Peer::Numpy => "numpy",
                Peer::Torch => "torch",
                _ => return Ok((peer, None)),
            };
            Ok((peer, Some(Python::start(settings, "single_ops.py", library)?)))
        };
        peers.iter().map(start).collect::<Result<_>>().map(Self)
    }

    pub fn measure<T: Shared>(&mut self, workload: Workload, settings: &Settings) -> Result<Row> {
        let (op, inputs) = (workload.op, workload.inputs::<T>());
        let ours = in_tenshape::prepare(op, &inputs);
        let result = ours.result();
        let epsilon = if size_of::<T>() == 4 { f64::from(f32::EPSILON) } else { f64::EPSILON };
        let tolerance = if op == Op::Argmax { 0.0 } else { epsilon.sqrt() };
        let check = |peer: Peer, theirs: Values<f64>| {
            let context = || format!("{}: tenshape and {} disagree", workload.name, peer.title());
            result.check_against(&theirs, tolerance).with_context(context)
        };
        // ndarray has every op, so the result is checked even when no peer is timed.
        check(Peer::Ndarray, in_ndarray::prepare(op, &inputs).result())?;

        let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
        let (mut timed, mut turns) = (Vec::new(), Vec::<Turn<'_>>::new());
        for (&peer, python) in &mut self.0 {
            let (theirs, turn): (_, Turn<'_>) = if let Some(python) = python {
                let Some(theirs) = prepare_in_python(python, op, &inputs)? else { continue };
                (theirs, python.turn("kernel"))
            } else {
                let Some(case) = prepare_in_rust(peer, op, &inputs) else { continue };
                (case.result(), Box::new(move |length| Ok(case.turn(length))))
            };
            check(peer, theirs)?;
            timed.push(peer);
            turns.push(turn);
        }
        let result_bytes = result.elements.len() * size_of::<T>();
        let limit = limit::turn::<T>(&workload, result.elements.len(), settings);
        drop((inputs, result));

        turns.push(Box::new(|length| Ok(ours.turn(length))));
        if settings.threads.get() > 1 {
            turns.push(Box::new(|length| Ok(one_thread.install(|| ours.turn(length)))));
        }
        turns.extend(limit);
        let mut seconds = race(&mut turns, settings)?.into_iter();
        Ok(Row {
            workload,
            peers: timed.into_iter().zip(&mut seconds).collect(),
            ours: seconds.next().expect("tenshape has had its turn"),
            ours_on_one: if settings.threads.get() > 1 { seconds.next() } else { None },
            limit: seconds.next(),
            allocations: ours.allocations(),
            result_bytes,
        })
    }
}

fn prepare_in_rust<T: Shared>(peer: Peer, op: Op, inputs: &[Values<T>]) -> Option<Box<dyn Case>> {
    match peer {
        Peer::Ndarray => Some(in_ndarray::prepare(op, inputs)),
        Peer::Candle => Some(in_candle::prepare(op, inputs)),
        Peer::Nalgebra => in_nalgebra::prepare(op, inputs),
        Peer::Numpy | Peer::Torch => None,
    }
}

/// Hands the operands over in files, and returns the library's result if it has the op.
fn prepare_in_python<T: Shared>(
    python: &mut Python,
    op: Op,
    inputs: &[Values<T>],
) -> Result<Option<Values<f64>>> {
    let folder = tempfile::tempdir()?;
    let mut files = Vec::new();
    for (index, input) in inputs.iter().enumerate() {
        let path = folder.path().join(index.to_string());
        fs::write(&path, bytemuck::cast_slice(&input.elements))?;
        files.push((path, &input.dims));
    }
    let (dtype, result) = (format!("f{}", size_of::<T>()), folder.path().join("result"));
    let arguments = json!({ "op": op, "dtype": dtype, "inputs": files, "result": result });
    python
        .call::<Option<Vec<usize>>>("prepare", arguments)?
        .map(|dims| read_result(&dims, &result))
        .transpose()
}

fn read_result(dims: &[usize], path: &Path) -> Result<Values<f64>> {
    Ok(Values::widened(dims, fs::read(path)?.as_chunks().0.iter().copied().map(f64::from_ne_bytes)))
}
