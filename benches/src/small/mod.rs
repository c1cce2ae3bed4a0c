//! Small static shapes in `f64`, beside nalgebra's `SMatrix`.

mod pair;
mod workloads;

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

fn check(Pair { name, sides: [ours, theirs] }: &Pair) -> Result<()> {
    let (ours, theirs) = (&ours.values, &theirs.values);
    let size = theirs.iter().fold(0.0, |size: f64, x| size.max(x.abs()));
    let agree = ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() <= 1e-9 * size);
    ensure!(agree, "`{name}` gives {ours:?}, but nalgebra gives {theirs:?}");
    Ok(())
}

pub fn run(options: &Options, settings: &Settings) -> Result<()> {
    let mut pairs = workloads::all();
    pairs.retain(|pair| options.filters.is_empty() || options.filters.iter().any(|part| pair.name.contains(part)));
    ensure!(!pairs.is_empty(), "no workload's name contains any of {:?}", options.filters);
    pairs.sort_by_key(|pair| pair.name.split(' ').next().map(str::to_owned));

    let (mut table, mut ratios) = (Table::new(["workload", "tenshape, ns", "nalgebra, ns", "ratio"]), Vec::new());
    for pair in &mut pairs {
        check(pair)?;
        let mut turns = pair.sides.each_mut().map(|side| Box::new(|length| Ok((side.time)(length))) as Turn<'_>);
        let seconds = race(&mut turns, settings)?;
        let ratio = seconds[0] / seconds[1];
        table.row([pair.name.clone(), figure(seconds[0] * 1e9), figure(seconds[1] * 1e9), figure(ratio)]);
        ratios.push((ratio, &pair.name));
    }
    println!("## Small static shapes in `f64`, {}\n\n{table}", settings.describe());

    let mut targets = Targets::new();
    let mean = geometric_mean(ratios.iter().map(|&(ratio, _)| Some(ratio)));
    targets.at_most("Geometric mean of our time over nalgebra's", 1.5, mean);
    if let Some((worst, name)) = ratios.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)) {
        targets.at_most(&format!("The worst, `{name}`"), 4.0, Some(worst));
    }
    targets.print();
    Ok(())
}
