//! Every op in every dtype, layout and shape, to find the cases that are much slower than they need be.

mod operands;
mod ops;
mod report;

use std::time::Duration;

use anyhow::Result;
use clap::Args;
use tenshape::prelude::*;

use self::operands::{Layout, Operands, SHAPES};
use self::ops::{Op, Visitor};
use self::report::Case;
use crate::memory;
use crate::settings::Settings;
use crate::timing::best_of;

/// A case is timed for this long in each pass, and at least once.
const TURN: Duration = Duration::from_micros(100);

/// The op that the others are compared with.
const COPY: &str = "x.copy()";

#[derive(Args)]
pub struct Options {
    /// Only the ops whose expressions contain one of these
    names: Vec<String>,
    /// Only these dtypes, such as `f32,u8`
    #[arg(long, value_delimiter = ',')]
    dtypes: Vec<String>,
    /// Passes over all the cases, each with new buffers
    #[arg(long, default_value_t = 3)]
    passes: usize,
    /// How many ops to print, each with its worst case
    #[arg(long, default_value_t = 40)]
    worst: usize,
    /// Print every case
    #[arg(long)]
    all: bool,
}

/// One pass over the cases.
struct Pass<'a> {
    options: &'a Options,
    cases: Vec<Case>,
}

impl Visitor for Pass<'_> {
    fn visit<T: Element>(&mut self, ops: &[(&'static str, Op<T>)]) {
        let Options { names, dtypes, .. } = self.options;
        let is_chosen =
            |op: &str| op == COPY || names.is_empty() || names.iter().any(|part| op.contains(part));
        let ops: Vec<_> = ops.iter().filter(|(op, _)| is_chosen(op)).collect();
        if ops.is_empty() || !dtypes.is_empty() && !dtypes.contains(&T::DTYPE.to_string()) {
            return;
        }
        for (layout, shape) in Layout::ALL.into_iter().flat_map(|layout| SHAPES.map(|shape| (layout, shape)))
        {
            let operands = Operands::<T>::new(layout, shape);
            let len = operands.x.len();
            for &&(op, run) in &ops {
                let (result_bytes, peak_bytes) = memory::peak(|| run(&operands));
                self.cases.push(Case {
                    op,
                    dtype: T::DTYPE,
                    layout,
                    shape,
                    nanoseconds: best_of(TURN, || run(&operands)) * 1e9 / len as f64,
                    width: size_of::<T>().max(result_bytes / len),
                    memory: peak_bytes as f64 / (operands.bytes_in(op) + result_bytes) as f64,
                });
            }
        }
    }
}

pub fn run(options: &Options, settings: &Settings) -> Result<()> {
    println!("{}\n", settings.describe());
    let passes = (0..options.passes.max(1)).map(|_| {
        let mut pass = Pass { options, cases: Vec::new() };
        ops::for_each(&mut pass);
        pass.cases
    });
    let faster = |(a, b): (Case, Case)| if a.nanoseconds <= b.nanoseconds { a } else { b };
    let cases = passes.reduce(|best, pass| best.into_iter().zip(pass).map(faster).collect());
    report::print(&cases.unwrap_or_default(), options);
    Ok(())
}
