//! The backward pass, which finds each tile of weights again from its scores and the totals of the forward pass.

use std::ops::Range;

use smallvec::smallvec;

use super::forward::zeros;
use super::group::Problem;
use super::softmax;
use super::tile::{KEYS, Old, ROWS, Scorer, copy, lines, multiply, transpose, width_for};
use crate::backend::attention::{AttentionOp, Sizes, swap_heads};
use crate::backend::{Array, Cpu, Outputs, ReduceOp};
use crate::cpu::linalg::gemm::{Heap, Workspace, carve, pieces};
use crate::cpu::machine::threads::{threads_for, try_for_each};
use crate::error::Result;
use crate::math::Lane;
use crate::storage::{AxisSet, Layout, View};

/// With fewer groups than this, the rows of each are cut into parts, so that threads have work to share. Each part has its
/// own gradients by the keys and values, which are added in order.
const FEW_GROUPS: usize = 8;

/// The fewest rows that repay those gradients of their own.
const LEAST_PART: usize = 4 * ROWS;

/// Some rows of a group, and the zeros where their gradients go.
struct Job<'a, T> {
    group: usize,
    rows: Range<usize>,
    by_queries: &'a mut [T],
    by_keys: &'a mut [T],
    by_values: &'a mut [T],
}

struct Pass<'a> {
    problem: &'a Problem<'a>,
    /// The op's first two operands, with the heads before the queries.
    g: Array<Cpu>,
    totals: Array<Cpu>,
}

/// The gradient by the mask, and the layout that stretches it to the shape of the scores.
struct ByMask<'a, T>(&'a mut [T], Layout);

fn slots<T: Lane>(x: &mut Array<Cpu>) -> &mut [T] {
    x.as_mut_slice().expect("the array is new")
}

pub(super) fn run<T: Lane>(
    op: AttentionOp,
    problem: &Problem<'_>,
    given: [&Array<Cpu>; 2],
) -> Result<Outputs<Cpu>> {
    let (Sizes { heads, groups, queries, keys, dim, value_dim, .. }, operands) =
        (problem.sizes, &problem.operands);
    let [g, totals] = given.map(|x| swap_heads(x.clone()));
    let pass = Pass { problem, g, totals };
    let part_len =
        problem.rows().div_ceil(FEW_GROUPS.div_ceil(problem.groups())).next_multiple_of(LEAST_PART);
    let parts = problem.rows().div_ceil(part_len);

    let mut by_q = zeros::<T>(&operands.dims_with(&[groups, queries, problem.sizes.group_len(), dim]))?;
    let mut by_k = zeros::<T>(&operands.dims_with(&[groups, parts, keys, dim]))?;
    let mut by_v = zeros::<T>(&operands.dims_with(&[groups, parts, keys, value_dim]))?;
    let by_queries =
        slots(&mut by_q).chunks_mut(problem.rows() * dim).flat_map(|all| all.chunks_mut(part_len * dim));
    let by_others =
        slots(&mut by_k).chunks_mut(keys * dim).zip(slots(&mut by_v).chunks_mut(keys * value_dim));
    let jobs = by_queries.zip(by_others).enumerate().map(|(index, (by_queries, (by_keys, by_values)))| {
        let first = index % parts * part_len;
        Job {
            group: index / parts,
            rows: first..first + by_queries.len() / dim,
            by_queries,
            by_keys,
            by_values,
        }
    });
    let jobs: Vec<Job<'_, T>> = jobs.collect();

    let mut by_mask = None;
    if let (AttentionOp::BackwardWithMask, Some(mask)) = (op, operands.mask) {
        // Any jobs may share an element of the mask, so they take turns.
        let scores = operands.dims_with(&[heads, queries, keys]);
        let stretched = Layout::row_major(mask.dims(), 0).view(View::Broadcast(&scores));
        let mut by_mask = ByMask(slots(by_mask.insert(zeros::<T>(mask.dims())?)), stretched);
        jobs.into_iter().try_for_each(|job| pass.run(job, Some(&mut by_mask)))?;
    } else {
        try_for_each(jobs.into_iter(), threads_for(problem.work().saturating_mul(2)), &|job| {
            pass.run(job, None)
        })?;
    }

    let axis = operands.leading().len() + 1;
    let add_parts = |x: Array<Cpu>| -> Result<_> {
        let total = if parts == 1 { x } else { x.reduce(ReduceOp::Sum, AxisSet::one(axis))? };
        Ok(total.squeeze(AxisSet::one(axis)))
    };
    let by_q = by_q.move_axis(axis + 1, axis).reshape(operands.q.dims())?.contiguous()?;
    let mut gradients: Outputs<Cpu> = smallvec![by_q, add_parts(by_k)?, add_parts(by_v)?];
    gradients.extend(by_mask);
    Ok(gradients)
}

impl Pass<'_> {
    fn run<T: Lane>(&self, mut job: Job<'_, T>, mut by_mask: Option<&mut ByMask<'_, T>>) -> Result<()> {
        let mut heap = Heap::default();
        Workspace::with(T::DTYPE, |workspace| {
            pieces(job.rows.clone(), ROWS)
                .try_for_each(|rows| self.band(&mut job, rows, by_mask.as_deref_mut(), &mut heap, workspace))
        })
    }

    fn band<T: Lane>(
        &self,
        job: &mut Job<'_, T>,
        rows: Range<usize>,
        mut by_mask: Option<&mut ByMask<'_, T>>,
        heap: &mut Heap,
        workspace: &mut Workspace<'_>,
    ) -> Result<()> {
        let (problem, width, count) = (self.problem, width_for(rows.len()), rows.len());
        let (Sizes { keys, dim, value_dim, .. }, group) = (problem.sizes, problem.group(job.group));
        let (scratch_len, tile_len) = (Scorer::<T>::scratch_len(problem), keys.min(KEYS) * width);
        let (q_len, g_len) = (dim * width, value_dim * width);
        let lengths = [scratch_len, tile_len, tile_len, q_len, q_len, g_len, g_len, 3 * width, 3 * width];
        let [scratch, weights, by_scores, q, by_q, g, g_columns, totals, columns] =
            carve(heap.slots::<T>(lengths.iter().sum())?, lengths);
        let (q, g, totals) = (&mut q[..count * dim], &mut g[..count * value_dim], &mut totals[..count * 3]);

        group.queries.read(rows.clone(), q);
        problem.rows_of(&self.g, job.group).read(rows.clone(), g);
        problem.rows_of(&self.totals, job.group).read(rows.clone(), totals);
        // A row that the loss does not use, or that sees nothing, adds zeros even if it holds NaN.
        let mut is_unused = [false; ROWS];
        for (row, g) in g.chunks_exact(value_dim).enumerate() {
            is_unused[row] = totals[3 * row + 1] == T::default() || g.iter().all(|&g| g == T::default());
            if is_unused[row] {
                totals[3 * row + 1] = T::default();
                q[row * dim..][..dim].fill(T::default());
            }
        }
        transpose(lines(g, value_dim), g_columns);
        transpose(lines(totals, 3), columns);
        let mut scorer = Scorer::new(problem, &group, rows.clone(), lines(q, dim), scratch);
        let scale = T::narrow(problem.of.scale);
        q.iter_mut().for_each(|element| *element *= scale);

        by_q.fill(T::default());
        for keys in scorer.tiles() {
            let Some(keys) = scorer.score(keys, weights, workspace)? else { continue };
            let (weights, by_scores) =
                (&mut weights[..keys.len() * width], &mut by_scores[..keys.len() * width]);
            let values = group.values.with_rows(keys.clone());
            multiply([values, lines(g_columns, width)], by_scores, Old::Replaced, workspace)?;
            softmax::backward(weights, by_scores, [0, 1, 2].map(|k| &columns[k * width..][..width]));

            let unpadded = |tile| lines::<T>(tile, width).with_columns(0..count);
            let by_values = &mut job.by_values[keys.start * value_dim..];
            multiply([unpadded(weights), lines(g, value_dim)], by_values, Old::AddedTo, workspace)?;
            let by_keys = &mut job.by_keys[keys.start * dim..];
            multiply([unpadded(by_scores), lines(q, dim)], by_keys, Old::AddedTo, workspace)?;
            let key_columns = group.keys.with_rows(keys.clone()).transposed();
            multiply([key_columns, lines(by_scores, width)], by_q, Old::AddedTo, workspace)?;
            if let Some(by_mask) = &mut by_mask {
                by_mask.add(problem.sizes, job.group, [rows.clone(), keys], by_scores);
            }
        }

        softmax::scale_columns(by_q, &[scale; ROWS][..width]);
        let by_queries = &mut job.by_queries[(rows.start - job.rows.start) * dim..][..count * dim];
        copy(lines(by_q, width).transposed().with_rows(0..count), by_queries, dim);
        let unused = by_queries.chunks_exact_mut(dim).zip(is_unused).filter(|&(_, is_unused)| is_unused);
        unused.for_each(|(row, _)| row.fill(T::default()));
        Ok(())
    }
}

impl<T: Lane> ByMask<'_, T> {
    /// Adds the gradients by a tile of scores.
    fn add(&mut self, sizes: Sizes, group: usize, [rows, keys]: [Range<usize>; 2], by_scores: &[T]) {
        let (Self(totals, Layout { dims, strides, .. }), width) = (self, width_for(rows.len()));
        let (last, group_len) = (dims.len() - 1, sizes.group_len());
        for (column, row) in rows.enumerate() {
            // The row's number among all those of the scores, and from that its place in the mask.
            let (mut rest, mut start) =
                ((group * group_len + row % group_len) * sizes.queries + row / group_len, 0);
            for (&len, &stride) in dims[..last].iter().zip(&*strides).rev() {
                (rest, start) = (rest / len, start + rest % len * stride as usize);
            }
            for (key, line) in keys.clone().zip(by_scores.chunks_exact(width)) {
                totals[start + key * strides[last] as usize] += line[column];
            }
        }
    }
}
