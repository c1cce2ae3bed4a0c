//! The loop of the kernels that turn a row of each of two arrays into a row, as gradients do.

use std::iter::Zip;
use std::slice::ChunksExact;

use crate::backend::{Array, Cpu};
use crate::cpu::machine::threads::{Cost, Units};
use crate::dtype::Element;
use crate::error::Result;
use crate::storage::Writer;

/// Takes pairs of rows, and appends a row of results for each.
type PairKernel<'a, T> = dyn Fn(Zip<ChunksExact<'_, T>, ChunksExact<'_, T>>, &mut Writer<'_, T>) + Sync + 'a;

/// The arrays have one shape, which is not empty, and hold `T`. The rows lie along their last axis.
pub(crate) fn map_row_pairs<T: Element>(
    &[a, b]: &[&Array<Cpu>; 2],
    cost: Cost,
    kernel: &PairKernel<'_, T>,
) -> Result<Array<Cpu>> {
    let (a, b) = (a.clone().contiguous()?, b.clone().contiguous()?);
    let len = a.dims()[a.rank() - 1];
    Array::build(a.dtype, a.dims(), |output| {
        Units { count: a.len() / len, len, work: cost.of(a.len()) }.fill(output, &|rows, output| {
            let [a, b] = [&a, &b].map(|x| {
                x.as_slice().expect("it was made contiguous")[rows.start * len..rows.end * len]
                    .chunks_exact(len)
            });
            kernel(a.zip(b), &mut output.writer());
            Ok(())
        })
    })
}
