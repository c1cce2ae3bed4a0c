//! Converting between the index of an element and its row-major position.

use crate::backend::{Array, Cpu, ReduceOp};
use crate::cpu::machine::threads::{Cost, Units};
use crate::cpu::traversal::convert::through;
use crate::cpu::traversal::driver;
use crate::cpu::traversal::reader::Reader;
use crate::dtype::{DType, Element, with_dtype};
use crate::error::Result;
use crate::storage::{AxisSet, Dims, Output, Slice};

/// The least and the greatest of some integers, unless there are none.
pub(crate) fn extremes(x: &Array<Cpu>) -> Result<Option<[i128; 2]>> {
    fn only<T: Element + Copy + Into<i128>>(x: &Array<Cpu>) -> i128 {
        x.buffer.as_slice::<T>()[x.layout.offset].into()
    }
    if x.len() == 0 {
        return Ok(None);
    }
    let extreme = |op| -> Result<i128> {
        let found = x.distinct().reduce(op, AxisSet::all(x.rank()))?;
        Ok(with_dtype!(x.dtype, T in bits => only::<T>(&found)))
    };
    Ok(Some([extreme(ReduceOp::Min)?, extreme(ReduceOp::Max)?]))
}

/// The `i64` position of each pair of indices, which have one shape, are in range, and may count from the end.
pub(crate) fn ravel(indices: [&Array<Cpu>; 2], lengths: [usize; 2]) -> Result<Array<Cpu>> {
    let [rows, columns] = lengths.map(|len| len as i64);
    let from_start = |index: i64, len: i64| index + (index >> 63 & len);
    let kernel = &|pairs: &[Slice<'_>], output: &mut Output<'_>| {
        let position =
            |&row: &i64, &column: &i64| from_start(row, rows) * columns + from_start(column, columns);
        output.writer().zip(pairs[0].get(), pairs[1].get(), position);
    };
    driver::map(&indices, DType::I64, Cost::MEDIUM, &|pairs, output| {
        through(DType::I64, DType::I64, kernel, pairs, output)
    })
}

/// Sets `index` to that of the element at a `position` that is in the shape `dims`.
#[inline(always)]
pub(crate) fn unravel_one(position: i64, dims: &[usize], index: &mut [i64]) {
    let mut rest = position as u64;
    for axis in (1..dims.len()).rev() {
        (rest, index[axis]) = (rest / dims[axis] as u64, (rest % dims[axis] as u64) as i64);
    }
    index[0] = rest as i64;
}

/// The index of each position, along a new last axis.
pub(crate) fn unravel(positions: &Array<Cpu>, dims: &[usize]) -> Result<Array<Cpu>> {
    let result: Dims = positions.dims().iter().copied().chain([dims.len()]).collect();
    Array::build(DType::I64, &result, |output| {
        let (reader, count) = (Reader::new(positions, 0..positions.rank()), positions.len());
        Units { count, len: dims.len(), work: Cost(16).of(count) }.fill(output, &|range, output| {
            reader.for_each_rows(range, 1, DType::I64, &mut |_, positions| {
                let mut writer = output.writer();
                for block in positions.get::<i64>().chunks(256) {
                    let indices = writer.slots(block.len() * dims.len()).chunks_exact_mut(dims.len());
                    indices.zip(block).for_each(|(index, &position)| unravel_one(position, dims, index));
                }
                Ok(())
            })
        })
    })
}
