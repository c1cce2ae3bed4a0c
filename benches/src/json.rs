//! Reading a tensor from JSON, beside `np.array(json.loads(text))`.

use std::fmt::Write as _;
use std::fs;
use std::num::NonZero;

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::json;
use tenshape::prelude::*;

use crate::memory::allocations;
use crate::python::Python;
use crate::settings::Settings;
use crate::table::{Table, Targets, figure};
use crate::timing::{Turn, best_of, race};

/// The numbers in a row.
const WIDTH: usize = 100;

#[derive(Args)]
pub struct Options {
    /// Millions of numbers; a tenth as many are timed too
    #[arg(long, default_value = "10")]
    millions: NonZero<usize>,
}

/// What `json.dumps(array.tolist())` writes: a float has the 16 or 17 digits of its `f64` widening.
fn text(dtype: DType, count: usize) -> String {
    let (mut rng, mut text) = (fastrand::Rng::with_seed(1), "[[".to_owned());
    for position in 1..=count {
        let end = match position % WIDTH {
            0 if position == count => "]]",
            0 => "], [",
            _ => ", ",
        };
        match dtype {
            DType::F32 => write!(text, "{}{end}", f64::from(rng.f32() * 6.0 - 3.0)),
            _ => write!(text, "{}{end}", rng.u32(..50_000)),
        }
        .expect("a string takes any text");
    }
    text
}

fn reading(text: &str, dtype: DType) -> Turn<'_> {
    Box::new(move |length| Ok(best_of(length, || AnyTensor::from_json_as(text, dtype))))
}

pub fn run(options: &Options, settings: &Settings) -> Result<()> {
    let count = options.millions.get() * 1_000_000;
    let mut python = Python::start(settings, "json_text.py", "numpy")?;
    println!("{count} numbers, {}, NumPy {}\n", settings.describe(), python.version);
    let mut table = Table::new(["dtype", "text, MB", "tenshape, ms", "a tenth, ms", "Python, ms"]);
    let mut targets = Targets::new();
    for (dtype, numpy_dtype, size) in [(DType::F32, "float32", 4), (DType::I64, "int64", 8)] {
        let (whole, tenth) = (text(dtype, count), text(dtype, count / 10));
        let file = tempfile::NamedTempFile::new()?;
        fs::write(&file, &whole)?;
        let theirs: f64 = python.call("prepare", json!({ "path": file.path(), "dtype": numpy_dtype }))?;
        let ours = AnyTensor::from_json_as(&whole, dtype)?.cast::<f64>().abs().sum().item();
        ensure!((ours / theirs - 1.0).abs() < 1e-12, "the sums of {dtype} differ: {ours} and {theirs}");

        let seconds =
            race(&mut [reading(&whole, dtype), reading(&tenth, dtype), python.turn("read")], settings)?;
        let times = seconds.iter().map(|seconds| figure(seconds * 1e3));
        table.row([dtype.to_string(), figure(whole.len() as f64 / 1e6)].into_iter().chain(times));
        let heap =
            allocations(|| AnyTensor::from_json_as(&whole, dtype)).bytes as f64 / (count * size) as f64;
        targets.at_least(&format!("{dtype}: speed over Python's"), 1.0, Some(seconds[2] / seconds[0]));
        targets.at_most(&format!("{dtype}: bytes allocated over the tensor's"), 3.0, Some(heap));
        targets.at_most(
            &format!("{dtype}: exponent of growth"),
            1.1,
            Some((seconds[0] / seconds[1]).log10()),
        );
    }
    println!("{table}");
    targets.print();
    Ok(())
}
