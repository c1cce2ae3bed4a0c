//! Zeroing one side of a diagonal.

use std::ops::Range;

use crate::backend::{Array, Cpu, Triangle};
use crate::cpu::machine::threads::Units;
use crate::cpu::traversal::reader::Reader;
use crate::dtype::Element;
use crate::error::Result;
use crate::storage::{Output, Slice, with_carrier};

pub(crate) fn triangle(x: &Array<Cpu>, triangle: Triangle) -> Result<Array<Cpu>> {
    let &[rows, columns] = x.dims().last_chunk().expect("a matrix has two axes");
    let (reader, units) =
        (Reader::new(x, 0..x.rank()), Units { count: x.len() / columns, len: columns, work: x.len() });
    let kernel = with_carrier!(x.dtype, T => append_row::<T> as fn(Slice<'_>, Range<usize>, &mut Output<'_>));
    Array::build(x.dtype, x.dims(), |output| {
        units.fill(output, &|range, output| {
            reader.for_each_rows(range, columns, x.dtype, &mut |range, elements| {
                let mut row = range.start % rows;
                for index in 0..range.len() {
                    kernel(
                        elements.part(index * columns, columns),
                        triangle.columns_of(row, columns),
                        output,
                    );
                    row = if row + 1 == rows { 0 } else { row + 1 };
                }
                Ok(())
            })
        })
    })
}

fn append_row<T: Element>(row: Slice<'_>, kept: Range<usize>, output: &mut Output<'_>) {
    let mut writer = output.writer::<T>();
    writer.extend_arrays(kept.start, |_| [T::default()]);
    writer.extend_from_slice(&row.get()[kept.clone()]);
    writer.extend_arrays(row.len() - kept.end, |_| [T::default()]);
}
