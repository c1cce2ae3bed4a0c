//! The forward pass for many rows: an online softmax over the tiles of each band of rows.

use std::ops::Range;
use std::sync::Mutex;

use smallvec::smallvec;

use super::group::{Group, Problem};
use super::softmax::{Running, least, reciprocal, scale_columns};
use super::tile::{KEYS, Old, ROWS, Scorer, copy, lines, multiply, width_for};
use crate::backend::attention::{AttentionOp, Sizes};
use crate::backend::{Array, Cpu, Outputs};
use crate::cpu::linalg::block::{BlockMut, Grid, Place};
use crate::cpu::linalg::gemm::{Heap, Workspace, carve, pieces};
use crate::cpu::machine::threads::threads_for;
use crate::error::Result;
use crate::math::Lane;
use crate::storage::infallible;

/// Under the causal rule the last rows take far longer than the first, so only small shares end together.
const SHARES_PER_THREAD: usize = 32;

/// An array of zeros.
pub(super) fn zeros<T: Lane>(dims: &[usize]) -> Result<Array<Cpu>> {
    Array::build(T::DTYPE, dims, infallible(|output| _ = output.writer::<T>().slots(dims.iter().product())))
}

pub(super) fn run<T: Lane>(op: AttentionOp, problem: &Problem<'_>) -> Result<Outputs<Cpu>> {
    let Sizes { batch, heads, queries, value_dim, .. } = problem.sizes;
    let (group_len, dims_with) =
        (problem.sizes.group_len(), |last| problem.operands.dims_with(&[queries, heads, last]));
    let mut totals = (op == AttentionOp::ForwardWithTotals).then(|| zeros::<T>(&dims_with(2))).transpose()?;
    let pass = Pass { problem, totals: totals.as_mut().and_then(Array::as_mut_slice::<T>).map(Mutex::new) };
    let threads = threads_for(problem.work());
    // A whole member of the batch is written in one run, and each group's keys stay in the cache for all its rows.
    // Smaller blocks have the fewest positions whose rows fill whole tiles, so the tiles are the same either way.
    let block = match threads == 1 || batch >= 4 * threads {
        true => [queries, heads * value_dim],
        false => [ROWS >> group_len.trailing_zeros().min(ROWS.ilog2()), group_len * value_dim],
    };
    let grid = Grid { count: batch, dims: [queries, heads * value_dim], block };
    let y = Array::build(T::DTYPE, &dims_with(value_dim), |output| {
        grid.fill_in_shares(output, threads, SHARES_PER_THREAD, &|blocks| {
            let mut heap = Heap::default();
            Workspace::with(T::DTYPE, |workspace| {
                blocks.try_for_each(&mut |place, block| pass.write(place, block, &mut heap, workspace))
            })
        })
    })?;
    let mut outputs: Outputs<Cpu> = smallvec![y];
    outputs.extend(totals);
    Ok(outputs)
}

struct Pass<'a, T> {
    problem: &'a Problem<'a>,
    /// The second result, if it is wanted.
    totals: Option<Mutex<&'a mut [T]>>,
}

impl<T: Lane> Pass<'_, T> {
    /// Writes the results of some positions and groups of one member of the batch.
    fn write(
        &self,
        Place { matrix: member, corner: [first, column] }: Place,
        block: &mut BlockMut<'_, T>,
        heap: &mut Heap,
        workspace: &mut Workspace<'_>,
    ) -> Result<()> {
        let Sizes { heads, groups, queries, value_dim, .. } = self.problem.sizes;
        let (group_len, [positions, columns]) = (self.problem.sizes.group_len(), block.dims());
        block.fill_with_zeros();
        for first_head in (column / value_dim..(column + columns) / value_dim).step_by(group_len) {
            let group = self.problem.group(member * groups + first_head / group_len);
            for rows in pieces(first * group_len..(first + positions) * group_len, ROWS) {
                let band = attend::<T>(self.problem, &group, rows.clone(), heap, workspace)?;
                let places = rows.map(|row| (row / group_len, first_head + row % group_len));
                for ((position, head), results) in places.clone().zip(band.results.chunks_exact(value_dim)) {
                    block.row(position - first)[head * value_dim - column..][..value_dim]
                        .copy_from_slice(results);
                }
                if let Some(totals) = &self.totals {
                    let mut totals = totals.lock().expect("nothing panics under the lock");
                    for (k, (position, head)) in places.enumerate() {
                        let at = 2 * ((member * queries + position) * heads + head);
                        (totals[at], totals[at + 1]) = (band.greatest[k], band.factors[k]);
                    }
                }
            }
        }
        Ok(())
    }
}

/// What is found for each of a few rows.
struct Band<'a, T> {
    /// The rows of the result, end to end.
    results: &'a [T],
    greatest: &'a [T],
    /// The reciprocals of the totals.
    factors: &'a [T],
}

fn attend<'a, T: Lane>(
    problem: &Problem<'_>,
    group: &Group<'_>,
    rows: Range<usize>,
    heap: &'a mut Heap,
    workspace: &mut Workspace<'_>,
) -> Result<Band<'a, T>> {
    let (Sizes { keys, dim, value_dim, .. }, width) = (problem.sizes, width_for(rows.len()));
    // The queries may pass through the room for the scores before those, and the results after.
    let tile_len = width * keys.min(KEYS).max(dim).max(value_dim);
    let lengths = [Scorer::<T>::scratch_len(problem), tile_len, width * value_dim, width, width];
    let [scratch, tile, sums, greatest, totals] = carve(heap.slots::<T>(lengths.iter().sum())?, lengths);

    let queries = group.queries.in_place::<T>(rows.clone()).unwrap_or_else(|| {
        group.queries.read(rows.clone(), tile);
        lines(&tile[..rows.len() * dim], dim)
    });
    let mut scorer = Scorer::new(problem, group, rows.clone(), queries, scratch);
    greatest.fill(least());
    totals.fill(T::default());
    let (mut running, mut old) = (Running { greatest: &mut *greatest, totals: &mut *totals }, Old::Replaced);
    for keys in scorer.tiles() {
        let Some(keys) = scorer.score(keys, tile, workspace)? else { continue };
        let weights = &mut tile[..keys.len() * width];
        running.update(weights, if old == Old::AddedTo { sums } else { &mut [] });
        multiply([group.values.with_rows(keys).transposed(), lines(weights, width)], sums, old, workspace)?;
        old = Old::AddedTo;
    }
    if old == Old::Replaced {
        sums.fill(T::default());
    }
    totals.iter_mut().for_each(|total| *total = reciprocal(*total));
    scale_columns(sums, totals);
    copy(lines(sums, width).transposed().with_rows(0..rows.len()), tile, value_dim);
    let results = &mut tile[..rows.len() * value_dim];
    // Zero weights would keep a NaN among the values that other rows see.
    let blind =
        results.chunks_exact_mut(value_dim).zip(&*totals).filter(|(_, factor)| **factor == T::default());
    blind.for_each(|(row, _)| row.fill(T::default()));
    Ok(Band { results, greatest, factors: totals })
}
