//! Counting the elements that are not zero, in one pass.

use num_traits::PrimInt;

use crate::backend::{Array, Cpu};
use crate::cpu::machine::isa::vectorized;
use crate::cpu::machine::threads::Cost;
use crate::cpu::traversal::reader::Lanes;
use crate::dtype::{DType, Element, convert, with_dtype};
use crate::error::Result;
use crate::storage::{AxisSet, Output, Slice};

/// So many running counts, each as wide as an element, fill whole registers.
const CHAINS: usize = 64;

/// Leaves the axes at length 1. Returns `None` unless `x` is real, and its lanes are long rows in memory.
pub(crate) fn nonzero(x: &Array<Cpu>, axes: AxisSet) -> Option<Result<Array<Cpu>>> {
    let len = axes.len_in(x.dims());
    let are_last = axes.is_adjacent() && x.rank() > 0 && axes.contains(x.rank() - 1);
    let is_real = x.dtype.is_integer() || x.dtype.is_float();
    (is_real && are_last && x.layout.is_contiguous() && x.len() != 0 && len >= 4 * CHAINS).then(|| {
        let lanes = Lanes { operand: x.dtype, result: DType::I64, result_len: 1, cost: Cost::LIGHT };
        let counts = lanes.map(&x.clone().reshape(&[x.len() / len, len])?, 1, &|rows, output| {
            with_dtype!(rows.dtype().carrier(), K in [U8 U16 U32 U64] => of_rows::<K>(rows, len, output));
            Ok(())
        });
        counts?.reshape(&axes.collapse(x.dims()))
    })
}

#[inline(never)]
fn of_rows<K: Element + PrimInt>(rows: Slice<'_>, len: usize, output: &mut Output<'_>) {
    // The sign of a float does not count.
    let mask = K::max_value() >> usize::from(rows.dtype().is_float());
    let one_if_set = |bits: K| if bits & mask == K::zero() { K::zero() } else { K::one() };
    vectorized::<512, _>(
        #[inline(always)]
        || {
            let mut writer = output.writer();
            for row in rows.get::<K>().chunks_exact(len) {
                let (blocks, tail) = row.as_chunks::<CHAINS>();
                let mut total =
                    convert::<K, i64>(&tail.iter().fold(K::zero(), |count, &x| count + one_if_set(x)));
                for blocks in blocks.chunks(u8::MAX.into()) {
                    let mut counts = [K::zero(); CHAINS];
                    for block in blocks {
                        for chain in 0..CHAINS {
                            counts[chain] = counts[chain] + one_if_set(block[chain]);
                        }
                    }
                    total += counts.iter().map(convert::<K, i64>).sum::<i64>();
                }
                writer.push(total);
            }
        },
    );
}
