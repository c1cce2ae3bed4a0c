//! Single ops, beside NumPy, PyTorch, ndarray, candle and nalgebra.

use std::num::NonZero;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};

use crate::settings::{Isa, Settings};
use crate::table::Targets;
use crate::timing::PASSES;

mod case;
mod chart;
mod in_candle;
mod in_nalgebra;
mod in_ndarray;
mod in_tenshape;
mod limit;
mod measure;
mod report;
mod workloads;

use measure::{Field, Peer};
use report::Report;
use workloads::STANDARD;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Dtype {
    F32,
    F64,
}

#[derive(Args)]
pub struct Options {
    /// Workloads, such as exp_64k, or groups: unary, elementwise, reduce, rows, matmul, tiny, and large (all
    /// but tiny). All by default
    workloads: Vec<String>,
    /// The dtype of every operand
    #[arg(long, value_enum, default_value_t = Dtype::F32)]
    dtype: Dtype,
    /// Sides of the 1k matrices, with all other lengths in proportion; 10x is ten times the elements
    #[arg(long, value_delimiter = ',', value_parser = side, default_value = "1024")]
    size: Vec<usize>,
    /// Passes over the whole list, each with new buffers
    #[arg(long, default_value_t = PASSES)]
    passes: NonZero<usize>,
    /// The peers to time
    #[arg(long, value_delimiter = ',', default_value = "numpy,torch,ndarray,candle,nalgebra")]
    peers: Vec<Peer>,
    /// Time tenshape alone
    #[arg(long, conflicts_with = "peers")]
    alone: bool,
    /// Draw the speed-ups at the first size in this SVG file
    #[arg(long, value_name = "FILE", conflicts_with = "alone")]
    chart: Option<PathBuf>,
}

fn side(text: &str) -> Result<usize, &'static str> {
    match text.parse() {
        Ok(side @ 1..=4096) => Ok(side),
        _ if text == "10x" => Ok((STANDARD as f64 * 10f64.sqrt()) as usize),
        _ => Err("expected `10x`, or a number from 1 to 4096"),
    }
}

pub fn run(options: &Options, settings: &Settings) -> Result<()> {
    let chosen = options.size.iter().map(|&side| Ok((side, workloads::chosen(&options.workloads, side)?)));
    let chosen: Vec<_> = chosen.collect::<Result<_>>()?;
    let mut field = Field::start(if options.alone { &[] } else { &options.peers }, settings)?;
    let version = |(peer, python): (&Peer, &Option<crate::python::Python>)| {
        Some(format!(" {} is {}.", peer.title(), python.as_ref()?.version))
    };
    let versions: String = field.0.iter().filter_map(version).collect();
    let (dtype, measure) = match options.dtype {
        Dtype::F32 => ("f32", Field::measure::<f32> as fn(&mut _, _, &_) -> _),
        Dtype::F64 => ("f64", Field::measure::<f64> as _),
    };

    let mut reports = Vec::new();
    for (side, workloads) in chosen {
        let mut report = Report { side, peers: field.0.keys().copied().collect(), rows: Vec::new() };
        for pass in 1..=options.passes.get() {
            for (index, workload) in workloads.iter().enumerate() {
                eprintln!("timing {}, pass {pass}", workload.name);
                let row = measure(&mut field, workload.clone(), settings)?;
                match report.rows.get_mut(index) {
                    Some(best) => best.keep_best(row),
                    None => report.rows.push(row),
                }
            }
        }
        println!("## Kernels: {dtype}, size {side}, {}\n", settings.describe());
        println!(
            "Microseconds for each call; the speed-up is the fastest peer's time over ours.{versions}\n"
        );
        report.print_times();

        let mut targets = Targets::new();
        match (side, settings.threads.get(), options.dtype, settings.isa) {
            (STANDARD, 1, Dtype::F32, Isa::Best) => report.headline_targets(&mut targets),
            (STANDARD, 1, ..) => report.variant_targets(&mut targets),
            (STANDARD, ..) => report.threaded_targets(&mut targets),
            _ => {}
        }
        targets.print();
        reports.push(report);
    }
    if let Some(file) = &options.chart {
        chart::draw(file, &format!("{dtype}, {}", settings.describe()), &reports[0].speed_ups())?;
    }
    report::print_cliffs(&reports);
    Ok(())
}
