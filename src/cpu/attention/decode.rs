//! The forward pass for the few rows of a step of decoding, whose pace the keys and values set as they pass by.
//!
//! Each span of a group's keys is attended to on its own, and the spans' sums are then merged in order. So threads share
//! even a single group. A block of keys is widened once if need be, and serves every row from the first-level cache.

use std::ops::Range;

use smallvec::smallvec;

use super::group::{Problem, read_row};
use super::mask;
use super::softmax::{least, reciprocal};
use crate::backend::attention::Sizes;
use crate::backend::{Array, Cpu, Outputs};
use crate::cpu::linalg::gemm::{Workspace, carve, pieces};
use crate::cpu::linalg::matrix::Matrix;
use crate::cpu::machine::isa::{dispatch, is_fallback};
use crate::cpu::machine::prefetch::prefetch_near;
use crate::cpu::machine::threads::Units;
use crate::dtype::DType;
use crate::error::Result;
use crate::math::{Isa, Lane, Native, Register, Vector, exp_of_nonpositive};
use crate::storage::{Slice, infallible};

/// With more rows in a group than this, tiles are faster.
pub(super) const MOST_ROWS: usize = 8;

/// The keys that are read at a time: whole registers of any width.
const BLOCK: usize = 16;

/// The most keys in a span.
const SPAN: usize = 16 * BLOCK;

pub(super) fn run<T: Lane>(problem: &Problem<'_>) -> Result<Outputs<Cpu>> {
    let Sizes { batch, heads, groups, queries, keys, value_dim, .. } = problem.sizes;
    // For each row, a span gives its weighted sum of values, its greatest score, and the total of its weights.
    let (spans, rows, row_len) = (keys.div_ceil(SPAN), problem.rows(), value_dim + 2);
    let partials = Array::build(T::DTYPE, &[problem.groups(), spans, rows, row_len], |output| {
        let units = Units { count: problem.groups() * spans, len: rows * row_len, work: problem.work() };
        units.fill(output, &|mut range, output| {
            let mut writer = output.writer::<T>();
            Workspace::with(T::DTYPE, |workspace| {
                range.try_for_each(|unit| {
                    let first = unit % spans * SPAN;
                    let results = writer.slots(units.len);
                    attend(problem, unit / spans, first..keys.min(first + SPAN), results, workspace)
                })
            })
        })
    })?;
    let (partials, group_len) =
        (partials.as_slice::<T>().expect("the array is new"), problem.sizes.group_len());
    let dims = problem.operands.dims_with(&[queries, heads, value_dim]);
    let fill = infallible(|output| {
        let mut writer = output.writer::<T>();
        for place in 0..batch * queries {
            for head in 0..heads {
                let (group, row) = (
                    place / queries * groups + head / group_len,
                    place % queries * group_len + head % group_len,
                );
                let of_span = |span| &partials[((group * spans + span) * rows + row) * row_len..][..row_len];
                merge((0..spans).map(of_span), writer.slots(value_dim));
            }
        }
    });
    Ok(smallvec![Array::build(T::DTYPE, &dims, fill)?])
}

/// Adds one row's partial results to zeros.
fn merge<'a, T: Lane>(partials: impl Iterator<Item = &'a [T]> + Clone, results: &mut [T]) {
    let len = results.len();
    let partials = partials.filter(|partial| partial[len + 1] != T::default());
    let greatest = partials.clone().map(|partial| partial[len].widen()).fold(f64::MIN, f64::max);
    let mut total = T::default();
    for partial in partials {
        let gap = partial[len].widen() - greatest;
        let factor = T::narrow(if gap == 0.0 { 1.0 } else { gap.exp() });
        total += factor * partial[len + 1];
        results.iter_mut().zip(partial).for_each(|(result, &sum)| *result += factor * sum);
    }
    let factor = reciprocal(total);
    results.iter_mut().for_each(|result| *result *= factor);
}

/// Writes the partial results of a span over zeros.
fn attend<T: Lane>(
    problem: &Problem<'_>,
    group: usize,
    mut keys: Range<usize>,
    results: &mut [T],
    workspace: &mut Workspace<'_>,
) -> Result<()> {
    let (Sizes { dim, value_dim, .. }, rows, group) = (problem.sizes, problem.rows(), problem.group(group));
    let [width, value_width] = [dim, value_dim].map(|len| len.next_multiple_of(16));
    let is_staged = !lies_ready::<T>(&group.keys) || !lies_ready::<T>(&group.values);
    let line = keys.len().next_multiple_of(BLOCK);
    let lengths = [
        rows * width,
        rows * line,
        rows * value_width,
        if group.mask.is_some() { line } else { 0 },
        if is_staged { BLOCK * width.max(value_width) } else { 0 },
    ];
    let [queries, scores, sums, biases, staged] = carve(workspace.slots::<T>(lengths.iter().sum())?, lengths);
    if let Some(mask) = group.mask.filter(|mask| mask.are_alike()) {
        mask::read(&mask, 0, keys.clone(), &mut biases[..keys.len()]);
        let Some(part) = mask::seen_part(&biases[..keys.len()]) else { return Ok(()) };
        keys = keys.start + part.start..keys.start + part.end;
    }
    let scale = T::narrow(problem.of.scale);
    for (row, query) in queries.chunks_exact_mut(width).enumerate() {
        read_row(group.queries.row(row), &mut query[..dim]);
        query[..dim].iter_mut().for_each(|element| *element *= scale);
        query[dim..].fill(T::default());
    }

    let (span_keys, span_values) = (group.keys.with_rows(keys.clone()), group.values.with_rows(keys.clone()));
    dispatch!(isa => score(isa, span_keys, queries, scores, staged));
    for (row, (scores, results)) in
        scores.chunks_exact_mut(line).zip(results.chunks_exact_mut(value_dim + 2)).enumerate()
    {
        let seen = problem.keys_seen_by(row).clamp(keys.start, keys.end) - keys.start;
        scores[seen..].fill(T::narrow(f64::NEG_INFINITY));
        if let Some(mask) = &group.mask {
            mask::read(mask, row, keys.clone(), &mut biases[..keys.len()]);
            biases[seen..].fill(T::default());
        }
        [results[value_dim], results[value_dim + 1]] = dispatch!(isa => weigh(isa, scores, biases));
    }
    sums.fill(T::default());
    dispatch!(isa => mix(isa, span_values, scores, sums, staged));
    for (results, sums) in results.chunks_exact_mut(value_dim + 2).zip(sums.chunks_exact(value_width)) {
        results[..value_dim].copy_from_slice(&sums[..value_dim]);
    }
    Ok(())
}

/// Whether the rows are whole registers of `T`.
fn lies_ready<T: Lane>(x: &Matrix<'_>) -> bool {
    x.values.dtype() == T::DTYPE && x.column_stride == 1 && x.columns.is_multiple_of(16)
}

/// Rows as whole registers of `T`: where they lie, or else padded with zeros in `staged`.
#[inline(always)]
fn ready<'a, T: Lane, I: Isa>(isa: I, x: Matrix<'a>, staged: &'a mut [T]) -> Matrix<'a> {
    if lies_ready::<T>(&x) {
        return x;
    }
    let width = x.columns.next_multiple_of(16);
    let (staged, has_registers) = (&mut staged[..x.rows * width], x.column_stride == 1 && x.columns == width);
    match x.values.dtype() {
        DType::BF16 if has_registers => widen::<true, T, I>(isa, x, staged),
        DType::F16 if has_registers => widen::<false, T, I>(isa, x, staged),
        _ => stage(x, staged),
    }
    Matrix::row_major(Slice::new(staged), x.rows, width)
}

#[inline(never)]
fn stage<T: Lane>(x: Matrix<'_>, staged: &mut [T]) {
    for (row, slots) in staged.chunks_exact_mut(staged.len() / x.rows).enumerate() {
        let (elements, padding) = slots.split_at_mut(x.columns);
        read_row(x.with_rows(row..row + 1), elements);
        padding.fill(T::default());
    }
}

#[inline(always)]
fn widen<const IS_BF16: bool, T: Lane, I: Isa>(isa: I, x: Matrix<'_>, staged: &mut [T]) {
    let (bits, lanes) = (x.values.get::<u16>(), <I::F32 as Vector>::LEN);
    for (row, slots) in staged.chunks_exact_mut(x.columns).enumerate() {
        let bits = &bits[x.position(row, 0)..][..x.columns];
        for (bits, slots) in bits.chunks_exact(lanes).zip(slots.chunks_exact_mut(lanes)) {
            let wide = &mut [0.0; 16][..lanes];
            isa.load_halves::<IS_BF16>(bits).store(wide);
            slots.iter_mut().zip(wide).for_each(|(slot, lane)| *slot = T::narrow(f64::from(*lane)));
        }
    }
}

/// Fetches one row's share of the block of `x` after the one at `first`, so that memory is busy during every row's turn.
#[inline(always)]
fn fetch_ahead(x: &Matrix<'_>, first: usize, share: Range<usize>) {
    let size = x.values.dtype().element_size();
    for row in share {
        let start = x.values.as_ptr().wrapping_add(x.position(first + BLOCK + row, 0).wrapping_mul(size));
        let mut offset = 0;
        while offset < x.columns * size {
            prefetch_near(start.wrapping_add(offset));
            offset += 64;
        }
    }
}

/// Writes a line of scores for each query. Those past the last key hold any values.
#[inline(always)]
fn score<T: Lane, I: Isa>(isa: I, keys: Matrix<'_>, queries: &[T], scores: &mut [T], staged: &mut [T]) {
    let (lanes, width) = (Native::<T, I>::LEN, keys.columns.next_multiple_of(16));
    let (rows, zero) = (queries.len() / width, Native::<T, I>::filled(isa, T::default()));
    let (line, share) = (scores.len() / rows, BLOCK.div_ceil(rows));
    for part in pieces(0..keys.rows, BLOCK) {
        let block = ready(isa, keys.with_rows(part.clone()), staged);
        let mut each_key = [&queries[..width]; BLOCK];
        for (key, slot) in each_key.iter_mut().enumerate() {
            *slot = &block.values.get::<T>()[block.position(key.min(block.rows - 1), 0)..][..width];
        }
        for (row, query) in queries.chunks_exact(width).enumerate() {
            fetch_ahead(&keys, part.start, row * share..(row + 1) * share);
            let scores = scores[row * line + part.start..][..BLOCK].chunks_exact_mut(lanes);
            for (each_key, scores) in each_key.chunks_exact(lanes).zip(scores) {
                let mut sums = [zero; BLOCK];
                let mut at = 0;
                while at + lanes <= width {
                    let factor = Native::<T, I>::load(isa, &query[at..][..lanes]);
                    for k in 0..lanes {
                        let key = &each_key[k][..width];
                        sums[k] = factor.mul_add(Vector::load(isa, &key[at..at + lanes]), sums[k]);
                    }
                    at += lanes;
                }
                totals(sums).store(scores);
            }
        }
    }
}

/// A register with the total of each of the first [`Vector::LEN`] registers.
#[inline(always)]
fn totals<V: Register>(mut sums: [V; BLOCK]) -> V {
    for half in [8, 4, 2, 1] {
        if half < V::LEN {
            for k in 0..half {
                let (low, high) = sums[k].interleave(sums[k + half]);
                sums[k] = low + high;
            }
        }
    }
    sums[0]
}

/// Adds the biases, if there are any, and turns the scores into `exp(score - greatest)`. Returns the greatest and the total.
#[inline(always)]
fn weigh<T: Lane, I: Isa>(isa: I, scores: &mut [T], biases: &[T]) -> [T; 2] {
    let lanes = Native::<T, I>::LEN;
    for (slots, biases) in scores.chunks_exact_mut(lanes).zip(biases.chunks_exact(lanes)) {
        mask::biased(Native::<T, I>::load(isa, slots), Native::<T, I>::load(isa, biases)).store(slots);
    }
    let mut greatest = Native::<T, I>::filled(isa, least());
    for scores in scores.chunks_exact(lanes) {
        greatest = greatest.quick_max(Vector::load(isa, scores));
    }
    let (greatest, mut total) = (greatest.greatest(), greatest.constant(0.0));
    for slots in scores.chunks_exact_mut(lanes) {
        let weights = exp_of_nonpositive(Native::<T, I>::load(isa, slots) - total.splat(greatest));
        weights.store(slots);
        total = total + weights;
    }
    [greatest, total.total()]
}

/// Adds the values, weighted by each line of `weights`, to that row's sums.
#[inline(always)]
fn mix<T: Lane, I: Isa>(isa: I, values: Matrix<'_>, weights: &[T], sums: &mut [T], staged: &mut [T]) {
    let (lanes, width) = (Native::<T, I>::LEN, values.columns.next_multiple_of(16));
    let rows = sums.len() / width;
    let (line, share) = (weights.len() / rows, BLOCK.div_ceil(rows));
    for part in pieces(0..values.rows, BLOCK) {
        let block = ready(isa, values.with_rows(part.clone()), staged);
        for (row, sums) in sums.chunks_exact_mut(width).enumerate() {
            fetch_ahead(&values, part.start, row * share..(row + 1) * share);
            let (weights, mut first) = (&weights[row * line..][part.clone()], 0);
            while const { !is_fallback::<I>() } && first + 4 * lanes <= width {
                mix_columns::<4, T, I>(isa, &block, first, weights, sums);
                first += 4 * lanes;
            }
            while first < width {
                mix_columns::<1, T, I>(isa, &block, first, weights, sums);
                first += lanes;
            }
        }
    }
}

/// [`mix`], for one row and `N` registers of columns from `first`. A block's own sum waits for no other block's.
#[inline(always)]
fn mix_columns<const N: usize, T: Lane, I: Isa>(
    isa: I,
    block: &Matrix<'_>,
    first: usize,
    weights: &[T],
    sums: &mut [T],
) {
    let (lanes, values) = (Native::<T, I>::LEN, block.values.get::<T>());
    let (mut own, mut at) = ([Native::<T, I>::filled(isa, T::default()); N], block.offset + first);
    for &weight in weights {
        let (value, weight) = (&values[at..][..N * lanes], Native::<T, I>::filled(isa, weight));
        for k in 0..N {
            own[k] = weight.mul_add(Vector::load(isa, &value[k * lanes..][..lanes]), own[k]);
        }
        at = at.wrapping_add_signed(block.row_stride);
    }
    for (slots, own) in sums[first..][..N * lanes].chunks_exact_mut(lanes).zip(own) {
        (Native::<T, I>::load(isa, slots) + own).store(slots);
    }
}
