//! The tables of times, their means, and the verdict on each target.

use super::measure::{Peer, Row};
use super::workloads::{self, STANDARD};
use crate::table::{Table, Targets, figure};
use crate::timing::geometric_mean;

/// The rows of one size, and the peers that were asked for.
pub struct Report {
    pub side: usize,
    pub peers: Vec<Peer>,
    pub rows: Vec<Row>,
}

const PYTHON: &[Peer] = &[Peer::Numpy, Peer::Torch];
const GENERAL: &[Peer] = &[Peer::Numpy, Peer::Torch, Peer::Ndarray, Peer::Candle];

/// How many times as fast as the fastest of `peers` tenshape is.
fn speed_up(row: &Row, peers: &[Peer]) -> Option<f64> {
    peers.iter().filter_map(|peer| row.peers.get(peer)).map(|seconds| seconds / row.ours).reduce(f64::min)
}

impl Report {
    fn row(&self, name: &str) -> Option<&Row> {
        self.rows.iter().find(|row| row.workload.name == name)
    }

    /// The rows of a group, if all of it was run beside all of `peers`.
    fn group(&self, name: &str, peers: &[Peer]) -> Option<Vec<&Row>> {
        let members = workloads::all(self.side).into_iter().filter(|workload| workload.is(name));
        let rows: Option<_> = members.map(|workload| self.row(workload.name)).collect();
        rows.filter(|_| peers.iter().all(|peer| self.peers.contains(peer)))
    }

    fn mean(&self, group: &str, peers: &[Peer]) -> Option<f64> {
        geometric_mean(self.group(group, peers)?.into_iter().map(|row| speed_up(row, peers)))
    }

    /// Each workload that a peer ran, with its speed-up on the fastest.
    pub fn speed_ups(&self) -> Vec<(&str, f64)> {
        self.rows.iter().filter_map(|row| Some((row.workload.name, speed_up(row, &self.peers)?))).collect()
    }

    pub fn print_times(&self) {
        let threaded = self.rows.iter().any(|row| row.ours_on_one.is_some());
        let heads = ["workload", "tenshape"].into_iter().chain(threaded.then_some("on one thread"));
        let heads = heads.chain(self.peers.iter().map(|peer| peer.title()));
        let mut table = Table::new(heads.chain(["speed-up", "% of limit", "allocations"]));
        let micros = |seconds: f64| figure(seconds * 1e6);
        for row in &self.rows {
            let fastest = row.peers.values().copied().reduce(f64::min);
            let mut cells = vec![row.workload.name.to_owned(), micros(row.ours)];
            cells.extend(row.ours_on_one.map(micros));
            cells.extend(self.peers.iter().map(|peer| match row.peers.get(peer) {
                Some(&seconds) if Some(seconds) == fastest => format!("**{}**", micros(seconds)),
                seconds => figure(seconds.map(|seconds| seconds * 1e6)),
            }));
            let share = row.limit.map_or("-".to_owned(), |limit| format!("{:.0}", 100.0 * limit / row.ours));
            cells.extend([figure(speed_up(row, &self.peers)), share, row.allocations.count.to_string()]);
            table.row(cells);
        }
        println!("{table}");
        for (group, label) in [("unary", "the six unary workloads"), ("large", "all 22 but the tiny ones")] {
            if let Some(mean) = self.mean(group, &self.peers) {
                println!("Geometric mean of the speed-ups, {label}: {}\n", figure(mean));
            }
        }
    }

    /// Adds the targets of one thread, `f32` and each library's best instructions.
    pub fn headline_targets(&self, targets: &mut Targets) {
        targets.at_least(
            "Six unary workloads, mean speed-up on the fastest peer",
            1.3,
            self.mean("unary", GENERAL),
        );
        targets.at_least(
            "22 workloads, mean speed-up on the faster of NumPy and PyTorch",
            1.5,
            self.mean("large", PYTHON),
        );
        self.least(targets, "speed-up on the fastest peer", 0.85, GENERAL, |row| speed_up(row, GENERAL));
        for row in self.rows.iter().filter(|row| row.workload.is("tiny")) {
            let (name, count) = (row.workload.name, row.allocations.count);
            let ratio = speed_up(row, &[Peer::Nalgebra]).map(f64::recip);
            targets.at_most(&format!("`{name}`, time over nalgebra's"), 1.2, ratio);
            targets.check(&format!("`{name}`, allocations: none"), count, count == 0);
        }
        if let Some(row) = self.row("chain_4m") {
            targets.at_least("`chain_4m`, speed-up on NumPy", 1.7, speed_up(row, &[Peer::Numpy]));
            let allocated = row.allocations.bytes as f64 / row.result_bytes as f64;
            targets.at_most("`chain_4m`, bytes allocated over its result's", 1.001, Some(allocated));
        }
    }

    /// Adds the target of one thread in `f64`, or held to AVX2.
    pub fn variant_targets(&self, targets: &mut Targets) {
        targets.at_least("22 workloads, mean speed-up on the fastest peer", 1.0, self.mean("large", GENERAL));
    }

    pub fn threaded_targets(&self, targets: &mut Targets) {
        targets.at_least("22 workloads, mean speed-up on PyTorch", 1.0, self.mean("large", &[Peer::Torch]));
        // A workload below the threshold for threads runs the same code twice, and differs only by noise.
        let label = "speed-up on one thread, allowing 5% for noise";
        self.least(targets, label, 0.95, &[], |row| Some(row.ours_on_one? / row.ours));
    }

    /// Adds a target that each of the 22 workloads must meet, and names the worst.
    fn least(
        &self,
        targets: &mut Targets,
        label: &str,
        bound: f64,
        peers: &[Peer],
        ratio: impl Fn(&Row) -> Option<f64>,
    ) {
        let rows = self.group("large", peers).unwrap_or_default();
        let ratios = rows.iter().filter_map(|row| Some((ratio(row)?, row.workload.name)));
        if let Some((worst, name)) = ratios.min_by(|a, b| a.0.total_cmp(&b.0)) {
            targets.at_least(&format!("Worst of 22 workloads (`{name}`), {label}"), bound, Some(worst));
        }
    }
}

/// Prints how tenshape's pace changes with the size, if the standard size and another were run.
pub fn print_cliffs(reports: &[Report]) {
    let (standard, others): (Vec<_>, Vec<_>) = reports.iter().partition(|report| report.side == STANDARD);
    let (Some(standard), false) = (standard.first(), others.is_empty()) else { return };
    let pace = |row: &Row| row.ours / row.workload.work();
    let sides = others.iter().map(|report| format!("size {}", report.side));
    let mut table = Table::new(["workload".to_owned()].into_iter().chain(sides));
    for row in standard.rows.iter().filter(|row| row.workload.is("large")) {
        let name = row.workload.name;
        let ratios =
            others.iter().map(|report| figure(report.row(name).map(|other| pace(other) / pace(row))));
        table.row([name.to_owned()].into_iter().chain(ratios));
    }
    println!("## tenshape's time for each unit of work, over that at size {STANDARD}\n\n{table}");
}
