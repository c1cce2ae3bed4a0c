//! Small static shapes, beside nalgebra's `SMatrix`.

mod pair;
mod workloads;

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use clap::Args;

use self::pair::Pair;
use crate::settings::Settings;
use crate::table::{Table, Targets, figure};
use crate::timing::{Turn, geometric_mean, race};

#[derive(Args)]
pub struct Options {
    /// Run only the workloads whose names contain one of these
    filters: Vec<String>,
}

/// Our seconds and nalgebra's, after checking that the results agree to `tolerance` times the largest.
fn measure(Pair { work, size, sides }: &mut Pair, tolerance: f64, settings: &Settings) -> Result<[f64; 2]> {
    let [ours, theirs] = sides.each_ref().map(|side| &side.values);
    let limit = tolerance * theirs.iter().fold(0.0, |largest: f64, x| largest.max(x.abs()));
    let agree = ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() <= limit);
    ensure!(agree, "`{work}` at size {size} gives {ours:?}, but nalgebra gives {theirs:?}");
    let mut turns = sides.each_mut().map(|side| Box::new(|length| Ok((side.time)(length))) as Turn<'_>);
    let seconds = race(&mut turns, settings)?;
    Ok([seconds[0], seconds[1]])
}

/// Prints a row for each work, with a column for each size, and returns the ratios.
fn compare(pairs: &mut [Pair], tolerance: f64, settings: &Settings) -> Result<Vec<f64>> {
    let sizes: BTreeSet<usize> = pairs.iter().map(|pair| pair.size).collect();
    let mut table = Table::new(["size".to_owned()].into_iter().chain(sizes.iter().map(usize::to_string)));
    let mut ratios = Vec::new();
    pairs.sort_by_key(|pair| pair.work);
    for pairs in pairs.chunk_by_mut(|a, b| a.work == b.work) {
        let mut row = vec![pairs[0].work.to_owned()];
        for &size in &sizes {
            let Some(pair) = pairs.iter_mut().find(|pair| pair.size == size) else {
                row.push(figure(None));
                continue;
            };
            let [ours, theirs] = measure(pair, tolerance, settings)?;
            row.push(format!("{:.2} ({})", ours / theirs, figure(ours * 1e9)));
            ratios.push(ours / theirs);
        }
        table.row(row);
    }
    println!("{table}");
    Ok(ratios)
}

pub fn run(Options { filters }: &Options, settings: &Settings) -> Result<()> {
    println!("## Small static shapes, {}\n", settings.describe());
    println!("Each cell is our time over nalgebra's, and then ours in ns.\n");
    let mut targets = Targets::new();
    for (dtype, tolerance, groups) in
        [("f64", 1e-9, workloads::doubles()), ("f32", 1e-3, workloads::singles())]
    {
        for (group, mut pairs) in ["main", "other"].into_iter().zip(groups) {
            pairs.retain(|pair| filters.is_empty() || filters.iter().any(|part| pair.work.contains(part)));
            if pairs.is_empty() {
                continue;
            }
            println!("### The {group} work in `{dtype}`\n");
            let ratios = compare(&mut pairs, tolerance, settings)?;
            let mean = geometric_mean(ratios.iter().copied().map(Some));
            targets.at_most(&format!("Geometric mean of the {group} work in `{dtype}`"), 1.5, mean);
            targets.at_most(
                &format!("The worst of the {group} work in `{dtype}`"),
                4.0,
                ratios.into_iter().reduce(f64::max),
            );
        }
    }
    targets.print();
    Ok(())
}
