//! Filling the blocks of a result with floats, whatever its own dtype.

use crate::cpu::linalg::block::{BlockMut, Grid, Place};
use crate::cpu::linalg::gemm::Heap;
use crate::cpu::traversal::convert;
use crate::dtype::{DType, Element, with_dtype};
use crate::error::Result;
use crate::math::Lane;
use crate::storage::{Output, Scratch, Slice};

/// Writes one block.
type Write<'a, T> = dyn FnMut(Place, &mut BlockMut<'_, T>) -> Result<()> + 'a;

/// Writes a thread's share of the blocks, given a way to visit them.
type Task<'a, T> = dyn Fn(&mut dyn FnMut(&mut Write<'_, T>) -> Result<()>) -> Result<()> + Sync + 'a;

/// As [`Grid::fill`], for an output of any real dtype.
pub(super) fn fill<T: Lane>(
    grid: Grid,
    threads: usize,
    output: &mut Output<'_>,
    task: &Task<'_, T>,
) -> Result<()> {
    if output.dtype() == T::DTYPE {
        return grid.fill::<T>(output, threads, &|blocks| task(&mut |write| blocks.try_for_each(write)));
    }
    with_dtype!(output.dtype().carrier(), U in [U8 U16 U32 U64] => converted::<T, U>(grid, threads, output, task))
}

/// Fills each block in scratch memory, and converts it to the output's dtype, whose carrier is `U`.
fn converted<T: Lane, U: Element + Copy>(
    grid: Grid,
    threads: usize,
    output: &mut Output<'_>,
    task: &Task<'_, T>,
) -> Result<()> {
    let dtype = output.dtype();
    grid.fill::<U>(output, threads, &|blocks| {
        let mut wide = Heap::default();
        let whole_numbers = &mut Scratch::new(DType::I64);
        let narrow = &mut Scratch::new(dtype);
        task(&mut |write| {
            blocks.try_for_each(&mut |place, block| {
                let dims @ [rows, columns] = block.dims();
                let mut sums = wide.slots::<T>(rows * columns)?;
                write(place, &mut BlockMut::new(sums, dims, columns))?;
                block.fill_with_zeros();
                block.for_each_run(|run| {
                    for run in run.chunks_mut(Scratch::BYTES / size_of::<i64>()) {
                        let mut values =
                            Slice::new(sums.split_off_mut(..run.len()).expect("the shapes are equal"));
                        // A float saturates as it becomes a narrow integer, but a wide integer wraps.
                        if dtype.is_integer() {
                            values =
                                whole_numbers.refill(run.len(), |output| convert::append(values, output));
                        }
                        run.copy_from_slice(
                            narrow.refill(run.len(), |output| convert::append(values, output)).get(),
                        );
                    }
                });
                Ok(())
            })
        })
    })
}
