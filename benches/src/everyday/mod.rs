//! The ops that ported programs spend their time on, at their shapes and dtypes, beside NumPy and PyTorch.

mod workloads;

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::json;
use tenshape::prelude::*;

use self::workloads::{UNCOMPARED, Workload};
use crate::python::Python;
use crate::settings::{Isa, Settings};
use crate::table::{Table, Targets, figure};
use crate::timing::{Turn, geometric_mean, race};

#[derive(Args)]
pub struct Options {
    /// Only the workloads whose names contain one of these
    names: Vec<String>,
}

/// Whether two results agree to three digits, or for `f16` two, of an element or of the mean size.
fn agree(ours: &AnyTensor, theirs: &AnyTensor) -> bool {
    let tolerance = match ours.dtype() {
        DType::F16 => 1e-2,
        DType::F32 | DType::F64 | DType::C64 => 1e-3,
        _ => 0.0,
    };
    let [ours, theirs] = [ours, theirs].map(|x| x.cast::<Complex<f64>>().flatten());
    let bounds = (theirs.abs() + theirs.abs().mean()) * tolerance;
    ours.len() == theirs.len() && (ours - theirs).abs().less_equal(bounds).all().item()
}

pub fn run(options: &Options, settings: &Settings) -> Result<()> {
    let mut peers =
        [Python::start(settings, "everyday.py", "numpy")?, Python::start(settings, "everyday.py", "torch")?];
    println!("{}, NumPy {}, PyTorch {}\n", settings.describe(), peers[0].version, peers[1].version);
    let folder = tempfile::tempdir()?;
    peers[0].call::<()>("save_inputs", json!({ "folder": folder.path() }))?;
    let (saved, threads) = (folder.path().join("result.npy"), settings.threads.get());
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;

    let mut table = Table::new(["workload", "tenshape, µs", "NumPy", "PyTorch", "speed-up"]);
    let (mut speed_ups, mut slowdowns) = (Vec::new(), Vec::new());
    workloads::for_each(folder.path(), &mut |Workload { name, result, turn }| {
        if !options.names.is_empty() && !options.names.iter().any(|part| name.contains(part)) {
            return Ok(());
        }
        let (mut turns, mut places): (Vec<Turn<'_>>, _) =
            (vec![Box::new(|length| Ok(turn(length)))], Vec::new());
        for peer in &mut peers {
            let has_it: bool = peer.call("prepare", json!({ "name": name, "result": saved }))?;
            places.push(has_it.then_some(turns.len()));
            if has_it {
                let is_right = UNCOMPARED.contains(&name) || agree(&result(), &AnyTensor::load_npy(&saved)?);
                ensure!(is_right, "the results of `{name}` differ");
                turns.push(peer.turn("workload"));
            }
        }
        if threads > 1 {
            turns.push(Box::new(|length| Ok(one_thread.install(|| turn(length)))));
        }
        let seconds = race(&mut turns, settings)?;
        let theirs: Vec<_> = places.iter().map(|place| place.map(|place| seconds[place])).collect();
        let speed_up = theirs.iter().flatten().fold(f64::INFINITY, |best, &time| best.min(time)) / seconds[0];
        let times =
            [Some(seconds[0])].into_iter().chain(theirs).map(|time| figure(time.map(|time| time * 1e6)));
        table.row([name.to_owned()].into_iter().chain(times).chain([figure(speed_up)]));
        speed_ups.push((speed_up, name));
        slowdowns.extend((threads > 1).then(|| (seconds[0] / seconds[seconds.len() - 1], name)));
        Ok(())
    })?;
    println!("{table}");

    let mut targets = Targets::new();
    if options.names.is_empty() {
        let is_standard = threads == 1 && settings.isa == Isa::Best;
        let mean = geometric_mean(speed_ups.iter().map(|&(speed_up, _)| Some(speed_up)));
        targets.at_least("Mean speed-up on the faster peer", if is_standard { 1.8 } else { 1.0 }, mean);
        if let Some((least, name)) =
            speed_ups.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).filter(|_| is_standard)
        {
            targets.at_least(&format!("The least speed-up, of `{name}`"), 0.9, Some(least));
        }
        if let Some((most, name)) = slowdowns.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)) {
            targets.at_most(&format!("The most time over that on one thread, of `{name}`"), 1.0, Some(most));
        }
    }
    targets.print();
    Ok(())
}
