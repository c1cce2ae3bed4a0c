//! Means, variances, norms and `logsumexp`, with no temporary array and no overflow or underflow on the way.

mod group;
mod short;
mod sums;

use num_complex::Complex;

use self::group::{Group, PerResult, zeros};
use self::sums::{Frame, Terms};
use super::layout::in_memory_order;
use crate::backend::{Array, Cpu, ReduceOp, Statistic, UnaryOp, statistics};
use crate::cpu::elementwise::unary;
use crate::cpu::machine::isa::vectorized;
use crate::cpu::traversal::convert;
use crate::cpu::traversal::reader::Reader;
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::math::statistics::{SHRINK, Spread, rescaling};
use crate::storage::{AxisSet, Output, Slice};

/// A view that repeats its elements may show more than an address space holds. Walking them would never end.
const MOST_BYTES: u64 = 1 << 47;

pub(crate) fn statistic(of: Statistic, axes: AxisSet, &[x]: &[&Array<Cpu>; 1]) -> Result<Array<Cpu>> {
    if x.dtype.is_complex() {
        let quick = x.mean(axes)?;
        let is_finite = quick.clone().cast(DType::C128)?.elements().all(|z: &Complex<f64>| z.is_finite());
        return if is_finite { Ok(quick) } else { statistics::compose(of, axes, x) };
    }
    // Repeating the elements does not change their mean.
    let repeated =
        x.layout.repeated_axes().iter().filter(|&axis| of == Statistic::Mean && axes.contains(axis));
    let x = x.clone().first_along(repeated.collect());
    let fits =
        x.len().checked_mul(x.dtype.widened().element_size()).is_some_and(|bytes| bytes as u64 <= MOST_BYTES);
    ensure!(
        fits,
        Memory,
        "not enough memory in any machine for shape {:?}, so it is too large to walk",
        x.dims()
    );
    in_memory_order(&x, axes, &|x, axes, kept, reduced| {
        let tops = if of == Statistic::LogSumExp { Some(x.reduce(ReduceOp::Max, axes)?) } else { None };
        let results = |group: &Group<'_>, output: &mut Output<'_>| {
            let with_care = || match (of, &tops) {
                (_, Some(tops)) => {
                    logsumexp(group, &read(&Reader::new(tops, 0..tops.rank()), group.start, group.len()))
                }
                (Statistic::Var { ddof }, _) => {
                    map(deviations(group)?, |spread| spread.variance(group.height(), ddof))
                }
                (Statistic::Std { ddof }, _) => {
                    map(deviations(group)?, |spread| spread.deviation(group.height(), ddof))
                }
                (Statistic::Norm, _) if group.operand == DType::F32 => single_norms(group),
                (Statistic::Norm, _) => map(spreads(group, None)?, Spread::norm),
                _ => means(group),
            };
            let is_short = of != Statistic::LogSumExp && group.is_short();
            let mut results = if is_short { short::of_group(of, group)? } else { with_care()? };
            if is_short
                && group.operand == DType::F64
                && results.iter().fold(false, |any, x| any | x.is_nan())
            {
                let doubtful = results.iter_mut().zip(with_care()?).filter(|(result, _)| result.is_nan());
                doubtful.for_each(|(result, careful)| *result = careful);
            }
            convert::append(Slice::new(&results), output);
            Ok(())
        };
        Array::build(Statistic::output(x.dtype), &axes.collapse(x.dims()), |output| {
            group::for_each(&kept, &reduced.axes, x.dtype.widened(), &results, output)
        })
    })
}

fn read(reader: &Reader<'_>, start: usize, len: usize) -> PerResult {
    let mut values = zeros(len);
    Output::overwrite(&mut values, |output| reader.append(start..start + len, output));
    values
}

fn map(spreads: Vec<Spread>, statistic: impl Fn(Spread) -> f64) -> Result<PerResult> {
    let mut results = zeros(spreads.len());
    let pairs = results.iter_mut().zip(&spreads);
    vectorized::<256, _>(
        #[inline(always)]
        || pairs.for_each(|(result, &spread)| *result = statistic(spread)),
    );
    Ok(results)
}

fn means(group: &Group<'_>) -> Result<PerResult> {
    let (centres, count): (PerResult, _) = (zeros(group.len()), group.height() as f64);
    let [mut means, _] = group.totals(Terms::Values, Frame { centres: &centres, scale: 1.0 })?;
    means.iter_mut().for_each(|mean| *mean /= count);
    if group.operand == DType::F64 && !means.iter().all(|mean| mean.is_finite()) {
        let [shrunk, _] = group.totals(Terms::Values, Frame { centres: &centres, scale: SHRINK })?;
        let overflowed = means.iter_mut().zip(shrunk).filter(|(mean, _)| !mean.is_finite());
        overflowed.for_each(|(mean, shrunk)| *mean = shrunk / count / SHRINK);
    }
    Ok(means)
}

/// In `f64`, the squares of `f32` elements need no scaling.
fn single_norms(group: &Group<'_>) -> Result<PerResult> {
    let [mut norms, _] = group.totals(Terms::Squares, Frame { centres: &zeros(group.len()), scale: 1.0 })?;
    norms.iter_mut().for_each(|norm| *norm = norm.sqrt());
    Ok(norms)
}

/// The spread of each result's elements about their mean.
fn deviations(group: &Group<'_>) -> Result<Vec<Spread>> {
    // Measuring from the first element saves a pass. It cancels at most as many bits as the count has, which `f64`
    // can spare when the elements are `f32`.
    let has_spare_bits = group.operand == DType::F32 && group.height() <= 1 << 24;
    spreads(group, Some(if has_spare_bits { read(&group.firsts, 0, group.len()) } else { means(group)? }))
}

/// The spread of each result's elements about their mean, given a first guess at it; or else about zero.
fn spreads(group: &Group<'_>, guesses: Option<PerResult>) -> Result<Vec<Spread>> {
    let count = if guesses.is_some() { group.height() as f64 } else { f64::INFINITY };
    let centres = guesses.unwrap_or_else(|| zeros(group.len()));
    let scaled = |scale: f64| -> Result<Vec<Spread>> {
        let mut centres = PerResult::from_slice(&centres);
        centres.iter_mut().for_each(|centre| *centre *= scale);
        let [sums, squares] = group.totals(Terms::Deviations, Frame { centres: &centres, scale })?;
        Ok(sums
            .iter()
            .zip(&squares)
            .map(|(&sum, &squares)| Spread::new(sum, squares, count, scale))
            .collect())
    };
    let mut spreads = scaled(1.0)?;
    if group.operand == DType::F64 {
        let scales: PerResult =
            spreads.iter().zip(&centres).map(|(&spread, &centre)| rescaling(spread, centre)).collect();
        for scale in [SHRINK, SHRINK.recip()].into_iter().filter(|scale| scales.contains(scale)) {
            let retried =
                spreads.iter_mut().zip(scaled(scale)?).zip(&scales).filter(|&(_, &own)| own == scale);
            retried.for_each(|((spread, again), _)| *spread = again);
        }
    }
    Ok(spreads)
}

/// Leaves the greatest element's 1 out of the sum, where it would swamp small terms.
fn logsumexp(group: &Group<'_>, tops: &[f64]) -> Result<PerResult> {
    let [mut results, mut rest] = group.totals(Terms::Exponentials, Frame { centres: tops, scale: 1.0 })?;
    rest.iter_mut().zip(&results).for_each(|(rest, ties)| *rest += ties - 1.0);
    Output::overwrite(&mut results, |output| unary::on_slice(UnaryOp::Ln1p, Slice::new(&rest), output));
    results.iter_mut().zip(tops).for_each(|(result, top)| *result += top);
    Ok(results)
}
