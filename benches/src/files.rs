//! Loading a large `.npy` file and a table of text beside NumPy, and mapping safetensors files of very different sizes.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::json;
use tenshape::TextFormat;
use tenshape::prelude::*;

use crate::memory;
use crate::python::Python;
use crate::settings::Settings;
use crate::table::{Table, Targets, figure};
use crate::timing::{Turn, best_of, long_race, race};

const MIB: usize = 1 << 20;
/// The `f32` elements of one row, which take 4 KiB.
const ROW: usize = 1024;
/// How many tensors each safetensors file holds.
const TENSORS: usize = 64;
/// The rows and columns of the table of text.
const TABLE: [usize; 2] = [1_000_000, 4];

#[derive(Args)]
pub struct Options {
    /// The size of the large files, in MiB
    #[arg(long, default_value = "1024", value_parser = clap::value_parser!(u16).range(1..))]
    mib: u16,
    /// Only loads this file, so that another process can measure the peak memory
    #[arg(long, hide = true)]
    load: Option<PathBuf>,
}

/// A matrix of this many bytes that takes the memory of one row.
fn rows(bytes: usize) -> Tensor<f32, shape![Dyn, Dyn]> {
    Tensor::from_fn([ROW], |[column]| column as f32).broadcast_to([bytes / (4 * ROW), ROW])
}

fn load(path: &Path) -> Tensor<f32, shape![Dyn, Dyn]> {
    Tensor::load_npy(path).expect("the file has just been saved")
}

/// The seconds that `loadtxt` and `np.loadtxt` take to read a CSV file of floats with all their digits.
fn race_on_table(path: &Path, numpy: &mut Python, settings: &Settings) -> Result<Vec<f64>> {
    let mut rng = fastrand::Rng::with_seed(0);
    Tensor::from_fn(TABLE, |_| rng.f64() * 200.0 - 100.0)
        .savetxt_with(path, &TextFormat::new().separator(','))?;
    let read = || Tensor::<f64, shape![Dyn, Dyn]>::loadtxt(path).expect("the file has just been saved");
    let last: f64 = numpy.call("prepare_table", json!({ "path": path }))?;
    ensure!((last - read().slice(s![-1, -1]).item()).abs() < 1e-12, "NumPy reads other values");
    let ours: Turn<'_> = Box::new(|length| Ok(best_of(length, read)));
    race(&mut [ours, numpy.turn("loadtxt")], settings)
}

#[allow(unsafe_code)]
fn map(path: &Path) -> Archive {
    // SAFETY: the file is in a private folder, and is not written again.
    unsafe { Archive::map_safetensors(path) }.expect("the file has just been saved")
}

pub fn run(options: &Options, settings: &Settings) -> Result<()> {
    if let Some(path) = &options.load {
        std::hint::black_box(load(path));
        return Ok(());
    }
    let (folder, mib) = (tempfile::tempdir()?, usize::from(options.mib));
    let npy = folder.path().join("large.npy");
    rows(mib * MIB).save_npy(&npy)?;
    let child = memory::usage(Command::new(std::env::current_exe()?).args(["files", "--load"]).arg(&npy))?;

    let mut numpy = Python::start(settings, "files.py", "numpy")?;
    let last_row: f64 = numpy.call("prepare", json!({ "path": npy }))?;
    ensure!(last_row == f64::from(load(&npy).slice(s![-1, ..]).sum().item()), "NumPy loads other values");
    println!("Files in the system's cache; {}; NumPy {}\n", settings.describe(), numpy.version);
    let ours: Turn<'_> = Box::new(|length| Ok(best_of(length, || load(&npy))));
    let loads = long_race(&mut [ours, numpy.turn("load")], settings)?;
    let tables = race_on_table(&folder.path().join("table.csv"), &mut numpy, settings)?;

    let mut maps: Vec<Turn<'_>> = Vec::new();
    for (name, bytes) in [("small", MIB), ("large", mib * MIB)] {
        let path = folder.path().join(name);
        vec![rows(bytes / TENSORS); TENSORS].save_safetensors(&path)?;
        maps.push(Box::new(move |length| Ok(best_of(length, || map(&path)))));
    }
    let maps = long_race(&mut maps, settings)?;

    let mut table = Table::new(["work", "ms"]);
    for (work, seconds) in [
        (format!("`load_npy`, {mib} MiB"), loads[0]),
        (format!("`np.load`, {mib} MiB"), loads[1]),
        (format!("`loadtxt`, {TABLE:?}"), tables[0]),
        (format!("`np.loadtxt`, {TABLE:?}"), tables[1]),
        ("`map_safetensors`, 1 MiB".to_owned(), maps[0]),
        (format!("`map_safetensors`, {mib} MiB"), maps[1]),
    ] {
        table.row([work, figure(seconds * 1e3)]);
    }
    println!("{table}");

    let mut targets = Targets::new();
    targets.at_least("Speed of `load_npy` over `np.load`", 1.0, Some(loads[1] / loads[0]));
    targets.at_least("Speed of `loadtxt` over `np.loadtxt`", 1.0, Some(tables[1] / tables[0]));
    let peak = child.peak_bytes as f64 / npy.metadata()?.len() as f64;
    targets.at_most("Peak memory over the file's size", 1.1, Some(peak));
    targets.at_most("Time to map the large file over the small", 1.5, Some(maps[1] / maps[0]));
    targets.print();
    Ok(())
}
