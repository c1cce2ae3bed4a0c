//! Counting the elements that are not zero, in one pass.

use num_traits::PrimInt;

use crate::backend::{Array, Cpu};
use crate::cpu::machine::isa::vectorized;
use crate::cpu::machine::threads::Cost;
use crate::cpu::traversal::reader::Lanes;
use crate::dtype::{DType, Element, convert, with_dtype};
use crate::error::Result;
use crate::storage::{AxisSet, Output, Slice};

/// Shorter rows are left to the general reduction.
const LONG: usize = 256;

/// Leaves the axes at length 1. Returns `None` unless `x` is real, and its lanes are long rows in memory.
pub(crate) fn nonzero(x: &Array<Cpu>, axes: AxisSet) -> Option<Result<Array<Cpu>>> {
    let len = axes.len_in(x.dims());
    let are_last = axes.is_adjacent() && x.rank() > 0 && axes.contains(x.rank() - 1);
    let is_real = x.dtype.is_integer() || x.dtype.is_float();
    (is_real && are_last && x.layout.is_contiguous() && x.len() != 0 && len >= LONG).then(|| {
        let lanes = Lanes { operand: x.dtype, result: DType::I64, result_len: 1, cost: Cost::LIGHT };
        let counts = lanes.map(&x.clone().reshape(&[x.len() / len, len])?, 1, &|rows, output| {
            match rows.dtype().carrier() {
                DType::U8 => of_rows::<u8, u16>(rows, len, output),
                carrier => with_dtype!(carrier, K in [U16 U32 U64] => of_rows::<K, K>(rows, len, output)),
            }
            Ok(())
        });
        counts?.reshape(&axes.collapse(x.dims()))
    })
}

/// Counts in `C`, a block at a time. A count about as wide as an element keeps the registers full.
#[inline(never)]
fn of_rows<K: Element + PrimInt, C: Element + PrimInt>(rows: Slice<'_>, len: usize, output: &mut Output<'_>) {
    // The sign of a float does not count.
    let mask = K::max_value() >> usize::from(rows.dtype().is_float());
    vectorized::<512, _>(
        #[inline(always)]
        move || {
            let mut writer = output.writer();
            for row in rows.get::<K>().chunks_exact(len) {
                let mut total = 0;
                for block in row.chunks(1 << 15) {
                    let mut count = C::zero();
                    for &bits in block {
                        count = count + if bits & mask == K::zero() { C::zero() } else { C::one() };
                    }
                    total += convert::<C, i64>(&count);
                }
                writer.push(total);
            }
        },
    );
}
