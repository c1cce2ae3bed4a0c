//! Comparing each case of the sweep with its op's best case, and with a copy.

use std::collections::{BTreeSet, HashMap, HashSet};

use tenshape::DType;

use super::operands::Layout;
use super::ops::NOT_TIMED;
use super::{COPY, Options};
use crate::table::{Table, Targets, figure};

/// A case that takes this many times as long as both of its references is a cliff.
const CLIFF: f64 = 4.0;

pub struct Case {
    pub op: &'static str,
    pub dtype: DType,
    pub layout: Layout,
    pub shape: [usize; 2],
    /// For each element of the operand.
    pub nanoseconds: f64,
    /// The bytes of the operand or of the result, whichever is larger, for each element of the operand.
    pub width: usize,
    /// The op's peak on the heap, over the size of its operands and result.
    pub memory: f64,
}

struct Row<'a> {
    case: &'a Case,
    over_best: f64,
    over_copy: f64,
}

impl Row<'_> {
    fn excess(&self) -> f64 {
        self.over_best.min(self.over_copy)
    }
}

/// The worst first.
fn rows<'a>(cases: &'a [Case]) -> Vec<Row<'a>> {
    let mut by_op: HashMap<_, Vec<&Case>> = HashMap::new();
    cases.iter().for_each(|case| by_op.entry(case.op).or_default().push(case));
    let row = |case: &'a Case| {
        let Case { op, dtype, layout, shape, nanoseconds, width, .. } = *case;
        // An op may skip the repeats of a broadcast, and one that gives back its operand has no work to compare.
        let does_work = |other: &&&Case| other.layout != Layout::Broadcast && other.nanoseconds > 0.005;
        let scaled = |other: &&Case| other.nanoseconds * (width as f64 / other.width as f64).max(1.0);
        let best = by_op[op].iter().filter(does_work).map(scaled).fold(nanoseconds, f64::min);
        let layout = if op == COPY { Layout::Contiguous } else { layout };
        let copy =
            by_op[COPY].iter().find(|copy| (copy.dtype, copy.layout, copy.shape) == (dtype, layout, shape));
        let copy = copy.expect("every dtype is copied").nanoseconds;
        Row { case, over_best: nanoseconds / best, over_copy: nanoseconds / copy }
    };
    let mut rows: Vec<_> = cases.iter().map(row).collect();
    rows.sort_by(|a, b| b.excess().total_cmp(&a.excess()));
    rows
}

/// The methods of `Tensor` that no op calls, and that are not meant to be left out.
fn missing_methods(cases: &[Case]) -> BTreeSet<&'static str> {
    let words = |text: &'static str| text.split(|c: char| !c.is_alphanumeric() && c != '_');
    let known: HashSet<_> = cases.iter().map(|case| case.op).chain([NOT_TIMED]).flat_map(words).collect();
    let methods = include_str!("../../../tests/public_api.txt").lines().filter_map(|line| {
        let (head, method) = line.split_once(" { pub fn ")?;
        words(method).next().filter(|_| head.contains("> Tensor<"))
    });
    methods.filter(|method| !known.contains(method.trim_start_matches("try_"))).collect()
}

pub fn print(cases: &[Case], options: &Options) {
    let (rows, mut seen) = (rows(cases), HashSet::new());
    let mut table =
        Table::new(["op", "dtype", "layout", "shape", "ns for each", "over best", "over copy", "memory"]);
    let shown =
        rows.iter().filter(|row| options.all || seen.len() < options.worst && seen.insert(row.case.op));
    for &Row { case, over_best, over_copy } in shown {
        let op = format!("`{}`", case.op.replace('|', "\\|"));
        let names = [op, case.dtype.to_string(), case.layout.to_string(), format!("{:?}", case.shape)];
        table.row(names.into_iter().chain([case.nanoseconds, over_best, over_copy, case.memory].map(figure)));
    }
    println!("{table}");

    let mut targets = Targets::new();
    let cliffs = rows.iter().filter(|row| row.excess() > CLIFF).count();
    targets.check(
        &format!("No case over {CLIFF} times both"),
        format!("{cliffs} of {}", rows.len()),
        cliffs == 0,
    );
    if let Some(Case { op, dtype, memory, .. }) = cases.iter().max_by(|a, b| a.memory.total_cmp(&b.memory)) {
        targets.at_most(&format!("The most memory, of `{op}` on {dtype}"), 2.0, Some(*memory));
    }
    if options.names.is_empty() && options.dtypes.is_empty() {
        let missing = missing_methods(cases);
        targets.check("No method left out", format!("{missing:?}"), missing.is_empty());
    }
    targets.print();
}
