//! Zeroing one side of a diagonal.

use std::iter::repeat_n;

use crate::backend::{Array, Cpu, Triangle};
use crate::cpu::machine::threads::Units;
use crate::cpu::traversal::reader::Reader;
use crate::error::Result;
use crate::storage::with_carrier;

pub(crate) fn triangle(x: &Array<Cpu>, triangle: Triangle) -> Result<Array<Cpu>> {
    let &[rows, columns] = x.dims().last_chunk().expect("a matrix has two axes");
    let (reader, units) =
        (Reader::new(x, 0..x.rank()), Units { count: x.len() / columns, len: columns, work: x.len() });
    Array::build(x.dtype, x.dims(), |output| {
        units.fill(output, &|range, output| {
            reader.for_each_rows(range, columns, x.dtype, &mut |range, elements| {
                with_carrier!(x.dtype, T => {
                    let mut writer = output.writer::<T>();
                    let lines = (0..rows).cycle().skip(range.start % rows).zip(elements.get().chunks_exact(columns));
                    for (row, line) in lines {
                        let kept = triangle.columns_of(row, columns);
                        writer.extend(repeat_n(T::default(), kept.start));
                        writer.extend_from_slice(&line[kept.clone()]);
                        writer.extend(repeat_n(T::default(), columns - kept.end));
                    }
                });
                Ok(())
            })
        })
    })
}
