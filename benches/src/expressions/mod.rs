//! Races a list of expressions beside their twins in NumPy and PyTorch.

pub mod everyday;
pub mod images;
pub mod language;
pub mod linalg;
pub mod ports;
pub mod scientific;
pub mod steps;

use std::num::NonZero;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::json;
use tenshape::prelude::*;

use crate::python::Python;
use crate::settings::{Isa, Settings};
use crate::table::{Table, Targets, figure};
use crate::timing::{PASSES, Turn, geometric_mean, race};

#[derive(Args)]
pub struct Options {
    /// Only the workloads whose names contain one of these
    names: Vec<String>,
    /// Passes over the whole list, each with new buffers
    #[arg(long, default_value_t = PASSES)]
    passes: NonZero<usize>,
}

pub struct List {
    /// The file in `python/` that has the inputs, and the peers' sides.
    script: &'static str,
    /// Loads the inputs from a folder, and shows the visitor each workload.
    for_each: fn(&Path, &mut Visitor<'_>) -> Result<()>,
    /// The workloads whose results may differ between libraries.
    uncompared: &'static [&'static str],
    /// The targets for the mean speed-up and for the least, on one thread.
    targets: [f64; 2],
}

type Visitor<'a> = dyn FnMut(Workload<'_>) -> Result<()> + 'a;

struct Workload<'a> {
    name: &'static str,
    result: &'a dyn Fn() -> AnyTensor,
    turn: &'a (dyn Fn(Duration) -> f64 + Sync),
}

/// Makes the `for_each` of a [`List`]. An input may be followed by `=>` and what takes its place.
macro_rules! workloads {
    (inputs { $($input:ident: $T:ty [$($axis:ident),+] $(=> $prepare:expr)?;)+ } $($name:ident = $work:expr;)+) => {
        |folder, visit| {
            $(let $input = Tensor::<$T, ($($axis,)+)>::load_npy(folder.join(concat!(stringify!($input), ".npy")))?;
              $(let $input = $prepare;)?)+
            $(
                let work = || $work;
                let turn = |length| $crate::timing::best_of(length, work);
                visit(super::Workload { name: stringify!($name), result: &|| work().into(), turn: &turn })?;
            )+
            Ok(())
        }
    };
}
use workloads;

/// The best seconds of one workload.
struct Times {
    name: &'static str,
    ours: f64,
    /// Of NumPy and PyTorch, if each has the op.
    theirs: [Option<f64>; 2],
    /// Ours on one thread, if the others had more.
    on_one_thread: Option<f64>,
}

impl Times {
    fn best(self, other: Self) -> Self {
        let least = |a: Option<f64>, b: Option<f64>| Some(a?.min(b?));
        Self {
            name: self.name,
            ours: self.ours.min(other.ours),
            theirs: [0, 1].map(|peer| least(self.theirs[peer], other.theirs[peer])),
            on_one_thread: least(self.on_one_thread, other.on_one_thread),
        }
    }

    fn speed_up(&self) -> f64 {
        self.theirs.iter().flatten().fold(f64::INFINITY, |best, &time| best.min(time)) / self.ours
    }
}

/// Whether two results agree to three digits, or for `f16` two, of an element or of the mean size.
fn agree(ours: &AnyTensor, theirs: &AnyTensor) -> bool {
    let tolerance = match ours.dtype() {
        DType::F16 => 1e-2,
        DType::F32 | DType::F64 | DType::C64 | DType::C128 => 1e-3,
        _ => 0.0,
    };
    let [ours, theirs] = [ours, theirs].map(|x| x.cast::<Complex<f64>>().flatten());
    let bounds = (theirs.abs() + theirs.abs().mean()) * tolerance;
    ours.len() == theirs.len() && (ours - theirs).abs().less_equal(bounds).all().item()
}

/// Races each workload once, on the inputs in `folder`.
fn pass(
    list: &List,
    folder: &Path,
    peers: &mut [Python; 2],
    options: &Options,
    settings: &Settings,
) -> Result<Vec<Times>> {
    let (saved, is_threaded) = (folder.join("result.npy"), settings.threads.get() > 1);
    let (one_thread, mut all) = (rayon::ThreadPoolBuilder::new().num_threads(1).build()?, Vec::new());
    (list.for_each)(folder, &mut |Workload { name, result, turn }| {
        if !options.names.is_empty() && !options.names.iter().any(|part| name.contains(part)) {
            return Ok(());
        }
        let (mut turns, mut places): (Vec<Turn<'_>>, _) =
            (vec![Box::new(|length| Ok(turn(length)))], [None; 2]);
        for (peer, place) in peers.iter_mut().zip(&mut places) {
            if peer.call("prepare", json!({ "name": name, "result": saved }))? {
                let is_right =
                    list.uncompared.contains(&name) || agree(&result(), &AnyTensor::load_npy(&saved)?);
                ensure!(is_right, "the results of `{name}` differ");
                *place = Some(turns.len());
                turns.push(peer.turn("workload"));
            }
        }
        if is_threaded {
            turns.push(Box::new(|length| Ok(one_thread.install(|| turn(length)))));
        }
        let seconds = race(&mut turns, settings)?;
        all.push(Times {
            name,
            ours: seconds[0],
            theirs: places.map(|place| place.map(|place| seconds[place])),
            on_one_thread: seconds.last().copied().filter(|_| is_threaded),
        });
        Ok(())
    })?;
    Ok(all)
}

pub fn run(list: &List, options: &Options, settings: &Settings) -> Result<()> {
    let mut peers =
        [Python::start(settings, list.script, "numpy")?, Python::start(settings, list.script, "torch")?];
    println!("{}, NumPy {}, PyTorch {}\n", settings.describe(), peers[0].version, peers[1].version);
    let folder = tempfile::tempdir()?;
    peers[0].call::<()>("save_inputs", json!({ "folder": folder.path() }))?;
    let mut all = pass(list, folder.path(), &mut peers, options, settings)?;
    for _ in 1..options.passes.get() {
        let again = pass(list, folder.path(), &mut peers, options, settings)?;
        all = all.into_iter().zip(again).map(|(before, again)| before.best(again)).collect();
    }

    let mut table = Table::new(["workload", "tenshape, µs", "NumPy", "PyTorch", "speed-up"]);
    for times in &all {
        let cells = [Some(times.ours)]
            .into_iter()
            .chain(times.theirs)
            .map(|time| figure(time.map(|time| time * 1e6)));
        table.row([times.name.to_owned()].into_iter().chain(cells).chain([figure(times.speed_up())]));
    }
    println!("{table}");

    let mut targets = Targets::new();
    if options.names.is_empty() {
        let is_standard = settings.threads.get() == 1 && settings.isa == Isa::Best;
        let mean = geometric_mean(all.iter().map(|times| Some(times.speed_up())));
        targets.at_least(
            "Mean speed-up on the faster peer",
            if is_standard { list.targets[0] } else { 1.0 },
            mean,
        );
        if let Some(worst) =
            all.iter().min_by(|a, b| a.speed_up().total_cmp(&b.speed_up())).filter(|_| is_standard)
        {
            targets.at_least(
                &format!("The least speed-up, of `{}`", worst.name),
                list.targets[1],
                Some(worst.speed_up()),
            );
        }
        let slowdowns = all.iter().filter_map(|times| Some((times.ours / times.on_one_thread?, times.name)));
        if let Some((most, name)) = slowdowns.max_by(|a, b| a.0.total_cmp(&b.0)) {
            targets.at_most(&format!("The most time over that on one thread, of `{name}`"), 1.0, Some(most));
        }
    }
    targets.print();
    Ok(())
}
