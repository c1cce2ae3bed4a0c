//! Cross-entropy. The forward op reads the logits once and keeps a few numbers for each row. The backward op reads them
//! once more, and writes the gradient. Only those two passes are kernels: the rest is arithmetic on one number a row.

mod lines;
mod long_rows;

use smallvec::smallvec;

use crate::backend::cross_entropy::{CrossEntropyOp, Operands, bad_label};
use crate::backend::{Array, Cpu, Outputs, Term, UnaryOp};
use crate::cpu::machine::threads::{Cost, threads_for, try_for_each};
use crate::dtype::with_dtype;
use crate::error::Result;
use crate::math::Lane;
use crate::storage::AxisSet;

const COST: Cost = Cost::MEDIUM;

/// The rows that a kernel works on, and what both passes know of them.
struct Rows<'a, T> {
    x: &'a Array<Cpu>,
    classes: usize,
    /// Each is a class.
    labels: &'a [i64],
    soft: Option<&'a [T]>,
}

/// What the forward pass finds, for each of some rows.
struct Measures<'a, T> {
    /// The greatest logit. A logit's *gap* is how far it lies below this, and its weight is `exp(-gap)`.
    top: &'a mut [T],
    /// The sum of the weights less 1. The greatest weight is 1, and would round away the digits of the others.
    rest: &'a mut [T],
    label_gap: &'a mut [T],
    /// The sum of `soft` times the gaps.
    soft_gap: &'a mut [T],
}

/// For each row, the gradient is `scale * weights - g * soft`, with `at_label` as the first term at the label.
struct Slopes<'a, T> {
    top: &'a [T],
    scale: &'a [T],
    at_label: &'a [T],
    g: &'a [T],
}

pub(crate) fn run(op: CrossEntropyOp, inputs: &[&Array<Cpu>]) -> Result<Outputs<Cpu>> {
    match op {
        CrossEntropyOp::Forward => forward(&Operands::new(inputs)),
        CrossEntropyOp::Backward => {
            Ok(smallvec![backward(inputs[0], inputs[1], &Operands::new(&inputs[2..]))?])
        }
    }
}

/// The [`Measures`] are saved as one array, with a first axis that counts them.
fn unstack(saved: &Array<Cpu>) -> [Array<Cpu>; 4] {
    std::array::from_fn(|k| saved.clone().narrow(0, k, 1).squeeze(AxisSet::one(0)))
}

fn forward(operands: &Operands<'_, Cpu>) -> Result<Outputs<Cpu>> {
    let saved = with_dtype!(operands.hard.dtype, T in [F32 F64] => with_rows::<T>(operands, &measure))?;
    let [_, rest, label_gap, soft_gap] = unstack(&saved);
    let log_total = rest.unary(UnaryOp::Ln1p)?;
    let mut losses = (Term::new(label_gap) + Term::of(&log_total)).times(Term::of(operands.hard));
    if let Some(soft) = operands.soft {
        losses =
            losses + Term::new(soft_gap) + Term::new(log_total).times(Term::of(soft).sum(AxisSet::one(0)));
    }
    Ok(smallvec![losses.0?, saved])
}

fn backward(g: &Array<Cpu>, saved: &Array<Cpu>, operands: &Operands<'_, Cpu>) -> Result<Array<Cpu>> {
    let [top, rest, label_gap, _] = unstack(saved);
    let (hard, total) = (Term::of(g).times(Term::of(operands.hard)).0?, (Term::of(&rest) + 1.0).0?);
    // The label's probability less 1 is found with no cancellation, since it is all the gradient of a confident row.
    let weight_less_one = (-Term::new(label_gap)).unary(UnaryOp::ExpM1).0?;
    let mut at_label = Term::of(&hard).times(Term::of(&weight_less_one) - Term::new(rest));
    let mut scale = Term::new(hard);
    if let Some(soft) = operands.soft {
        let all_soft = Term::of(g).times(Term::of(soft).sum(AxisSet::one(0))).0?;
        at_label = at_label + Term::of(&all_soft).times(Term::new(weight_less_one) + 1.0);
        scale = scale + Term::new(all_soft);
    }
    let (scale, at_label) = (scale.over(Term::of(&total)).0?, at_label.over(Term::new(total)).0?);
    let g = if operands.soft.is_some() { g.clone().contiguous()? } else { scale.clone() };
    with_dtype!(g.dtype, T in [F32 F64] => with_rows::<T>(operands, &|rows| {
        let [top, scale, at_label, g] = [&top, &scale, &at_label, &g].map(|x| x.as_slice().expect("it is contiguous"));
        let slopes = Slopes { top, scale, at_label, g };
        if lines::suit(rows.x) { lines::gradient(rows, &slopes) } else { long_rows::gradient(rows, &slopes) }
    }))
}

fn with_rows<T: Lane>(
    operands: &Operands<'_, Cpu>,
    pass: &dyn Fn(&Rows<'_, T>) -> Result<Array<Cpu>>,
) -> Result<Array<Cpu>> {
    let (x, labels) = (operands.x, operands.labels.clone().contiguous()?);
    let soft = operands.soft.map(|soft| soft.clone().contiguous()).transpose()?;
    let labels = labels.as_slice().expect("it was made contiguous");
    pass(&Rows { x, classes: x.dims()[x.rank() - 1], labels, soft: soft.as_ref().and_then(Array::as_slice) })
}

fn measure<T: Lane>(rows: &Rows<'_, T>) -> Result<Array<Cpu>> {
    let Rows { x, classes, labels, .. } = *rows;
    if let Some(position) = labels.iter().position(|&label| label as u64 >= classes as u64) {
        return Err(bad_label(labels[position], position, classes));
    }
    let (count, threads) = (labels.len(), threads_for(COST.of(x.len())));
    let kernel = if lines::suit(x) { lines::measure } else { long_rows::measure };
    let mut dims = AxisSet::one(x.rank() - 1).collapse(x.dims());
    dims.insert(0, 4);
    Array::build(T::DTYPE, &dims, |output| {
        let (mut writer, step) =
            (output.writer::<T>(), count.div_ceil(if threads > 1 { 4 * threads } else { 1 }));
        let mut lists = writer.slots(4 * count).chunks_mut(count).map(|list| list.chunks_mut(step));
        let mut lists: [_; 4] = std::array::from_fn(|_| lists.next().expect("there are four lists"));
        let jobs = (0..count).step_by(step).map(|first| {
            let [top, rest, label_gap, soft_gap] =
                lists.each_mut().map(|list| list.next().expect("each list has a part for each job"));
            (first..first + top.len(), Measures { top, rest, label_gap, soft_gap })
        });
        try_for_each(jobs, threads, &|(range, measures)| kernel(rows, range, measures))
    })
}
