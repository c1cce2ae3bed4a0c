//! Running a kernel on each matrix of a batch: small real ones a register's worth at a time, and any on threads.

use std::ops::Range;

use super::blocked::Blocked;
use super::entry::{Entry, Number};
use super::kernels::{self, Job};
use super::routines::{MOST, Routines};
use super::unblocked::Unblocked;
use crate::backend::linalg::Sizes;
use crate::backend::{Array, Cpu, LinalgOp, Outputs};
use crate::cpu::machine::isa::dispatch_256;
use crate::cpu::machine::threads::{threads_for, try_for_each};
use crate::cpu::traversal::reader::Reader;
use crate::dtype::{DType, with_dtype};
use crate::error::Result;
use crate::math::{Isa, Lane, Native, Register};
use crate::storage::{Dims, Slice, Stack, parts_mut};

/// A multiple of the lanes of any register, so that a matrix has the same neighbours on any number of threads.
const GROUP: usize = 8;

/// The small matrices that are read at a time.
const SMALL_RUN: usize = 8 * GROUP;

struct Batch<'a> {
    op: LinalgOp,
    sizes: Sizes,
    dims: &'a [usize],
    operands: [Option<Reader<'a>>; 3],
    /// The elements of one matrix of each operand, and of each result.
    operand_lens: [usize; 3],
    result_lens: [usize; 3],
}

pub(crate) fn run(op: LinalgOp, inputs: &[&Array<Cpu>]) -> Result<Outputs<Cpu>> {
    let (a, rank) = (inputs[0], inputs[0].rank() - 2);
    let width = inputs.get(1).map_or(0, |b| b.dims()[rank + 1]);
    let sizes = Sizes { rows: a.dims()[rank], columns: a.dims()[rank + 1], width };
    let (dims, extents) = (&a.dims()[..rank], op.results(sizes).map(|extent| extent.map(|x| x.as_matrix())));
    let zeros = |matrix: &[usize; 2]| {
        let dims: Dims = dims.iter().chain(matrix).copied().collect();
        with_dtype!(a.dtype, T in [F32 F64 C64 C128] => {
            Array::build(a.dtype, &dims, |output| Ok(_ = output.writer::<T>().slots(dims.iter().product())))
        })
    };
    let mut results = extents.iter().flatten().map(zeros).collect::<Result<Outputs<Cpu>>>()?;
    if a.len() == 0 && results.iter().all(|x| x.len() == 0) {
        return Ok(results);
    }
    let batch = Batch {
        op,
        sizes,
        dims,
        operands: [0, 1, 2]
            .map(|k| inputs.get(k).filter(|x| x.len() > 0).map(|x| Reader::new(x, 0..x.rank()))),
        operand_lens: [0, 1, 2].map(|k| inputs.get(k).map_or(0, |x| x.dims()[rank..].iter().product())),
        result_lens: extents.map(|extent| extent.map_or(0, |[rows, columns]| rows * columns)),
    };
    with_dtype!(a.dtype, T in [F32 F64 C64 C128] => batch.fill::<T>(&mut results))?;
    Ok(results)
}

/// Splits off the results of `count` matrices.
fn take<'a, T>(results: &mut [&'a mut [T]; 3], lens: [usize; 3], count: usize) -> [&'a mut [T]; 3] {
    [0, 1, 2].map(|k| results[k].split_off_mut(..count * lens[k]).expect("the results hold the whole batch"))
}

impl Batch<'_> {
    fn fill<T: Number>(&self, results: &mut [Array<Cpu>]) -> Result<()> {
        let mut arrays = results.iter_mut();
        let mut rest = [(); 3].map(|()| arrays.next().and_then(Array::as_mut_slice::<T>).unwrap_or_default());
        let (count, Sizes { rows, columns, width }) = (self.dims.iter().product::<usize>(), self.sizes);
        let is_small = self.operand_lens.iter().chain(&self.result_lens).all(|&len| len <= MOST);
        let work = (count * rows).saturating_mul(columns * (rows.min(columns) + width + 8));
        let threads = threads_for(work);
        // A few large matrices are taken in turn, each on all the threads.
        let threads = if is_small || count >= 2 * threads || rows.max(columns) < 200 { threads } else { 1 };
        let share = if threads == 1 { count } else { count.div_ceil(4 * threads) };
        let share = share.next_multiple_of(if is_small { GROUP } else { 1 });
        let shares = (0..count).step_by(share).map(|first| {
            let len = share.min(count - first);
            (first..first + len, take(&mut rest, self.result_lens, len))
        });
        let with = Blocked::<T>::new(if threads > 1 && count > 1 { 1 } else { usize::MAX });
        try_for_each(shares, threads, &|(range, mut results)| {
            let step = if is_small { SMALL_RUN } else { 1 };
            range.clone().step_by(step).try_for_each(|first| {
                let run = first..range.end.min(first + step);
                let mut results = take(&mut results, self.result_lens, run.len());
                self.read(run.clone(), T::DTYPE, &mut |operands| {
                    if const { !T::IS_COMPLEX } && is_small && count > 2 {
                        let results = results.each_mut().map(|x| parts_mut(x));
                        return self.across_lanes::<T::Float>(run.clone(), operands.map(Slice::get), results);
                    }
                    let operands = operands.map(Slice::get::<T>);
                    run.clone().try_for_each(|position| {
                        let lens = self.operand_lens;
                        let operands =
                            [0, 1, 2].map(|k| &operands[k][(position - first) * lens[k]..][..lens[k]]);
                        let job = Job {
                            sizes: self.sizes,
                            operands,
                            results: take(&mut results, self.result_lens, 1),
                        };
                        kernels::run(self.op, with, job)?.check(position, self.dims)
                    })
                })
            })
        })
    }

    /// Shows `visit` some of the matrices of each operand, contiguous.
    fn read(
        &self,
        run: Range<usize>,
        dtype: DType,
        visit: &mut dyn FnMut([Slice<'_>; 3]) -> Result<()>,
    ) -> Result<()> {
        let read = |k: usize, visit: &mut dyn FnMut(Slice<'_>) -> Result<()>| match &self.operands[k] {
            Some(reader) => {
                reader.read(run.start * self.operand_lens[k]..run.end * self.operand_lens[k], dtype, visit)
            }
            None => with_dtype!(dtype, T in [F32 F64 C64 C128] => visit(Slice::new::<T>(&[]))),
        };
        read(0, &mut |a| read(1, &mut |b| read(2, &mut |c| visit([a, b, c]))))
    }

    #[inline(never)]
    fn across_lanes<F: Lane + Number>(
        &self,
        run: Range<usize>,
        operands: [&[F]; 3],
        results: [&mut [F]; 3],
    ) -> Result<()> {
        #[inline(always)]
        fn zeros<F: Lane, I: Isa>(isa: I) -> Native<F, I> {
            Register::filled(isa, F::default())
        }

        dispatch_256!(isa => self.in_registers(zeros::<F, _>(isa), run, operands, results))
    }

    #[inline(always)]
    fn in_registers<X: Entry>(
        &self,
        zero: X,
        run: Range<usize>,
        operands: [&[X::Number]; 3],
        results: [&mut [X::Number]; 3],
    ) -> Result<()> {
        let (with, mut rooms) = (Unblocked::<X>(zero.re()), [const { Stack::<X, MOST>::new() }; 6]);
        let [a, b, c, x, y, z] = &mut rooms;
        let lens = self.operand_lens;
        let mut gathered = [a.filled(lens[0], zero), b.filled(lens[1], zero), c.filled(lens[2], zero)];
        for first in (0..run.len()).step_by(X::LANES) {
            // The lanes past the end repeat the last matrix.
            let lanes = X::LANES.min(run.len() - first);
            for (slots, operand) in gathered.iter_mut().zip(operands) {
                let len = slots.len();
                for (k, slot) in slots.iter_mut().enumerate() {
                    let matrix = |lane: usize| first + lane.min(lanes - 1);
                    *slot = X::from_lanes(
                        with.zero(),
                        #[inline(always)]
                        |lane| operand[matrix(lane) * len + k],
                    );
                }
            }
            let lens = self.result_lens;
            let (x, y, z) = (x.filled(lens[0], zero), y.filled(lens[1], zero), z.filled(lens[2], zero));
            let job = Job {
                sizes: self.sizes,
                operands: [gathered[0], gathered[1], gathered[2]],
                results: [x, y, z],
            };
            kernels::run(self.op, with, job)?.check(run.start + first, self.dims)?;
            for (k, found) in [x, y, z].into_iter().enumerate() {
                for lane in 0..lanes {
                    for (slot, x) in results[k][(first + lane) * found.len()..].iter_mut().zip(&*found) {
                        *slot = x.lane(lane);
                    }
                }
            }
        }
        Ok(())
    }
}
