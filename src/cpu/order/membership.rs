//! Which elements are among those of a set.

use super::search::{End, search};
use crate::backend::{Array, Cpu, Primitives, SortOrder};
use crate::cpu::indexing::ravel::extremes;
use crate::cpu::machine::threads::Cost;
use crate::cpu::traversal::convert::through;
use crate::cpu::traversal::driver;
use crate::dtype::{BinaryOp, Comparison, DType, Scalar};
use crate::error::Result;
use crate::storage::{Output, Slice};

/// Up to so many members, comparing with each takes less time than a search.
const FEW: usize = 12;

/// `set` is a vector of the same dtype.
pub(crate) fn is_in(x: Array<Cpu>, set: Array<Cpu>) -> Result<Array<Cpu>> {
    let equals =
        |member: usize| x.clone().compare(Comparison::Equal, set.clone().narrow(0, member, 1).reshape(&[])?);
    if set.len() == 0 || x.len() == 0 {
        return Array::from_element(false).broadcast(x.dims())?.contiguous();
    }
    if (x.dtype.is_integer() || x.dtype == DType::Bool)
        && set.len() > 2
        && let Some([least, greatest]) = if x.dtype == DType::Bool { Some([0, 1]) } else { extremes(&set)? }
        && greatest - least < 4 * (x.len() as i128 + set.len() as i128).min(1 << 26)
    {
        return by_table(&x, &set.cast(DType::I64)?, least as i64, (greatest - least) as usize + 1);
    }
    if set.len() <= FEW {
        return (1..set.len())
            .try_fold(equals(0)?, |found, member| found.binary(BinaryOp::Or, equals(member)?));
    }
    let (sorted, flat) = (Cpu::sort(set, 0, SortOrder::Ascending)?, x.clone().reshape(&[x.len()])?);
    let last = Scalar::Unsigned(sorted.len() as u64 - 1);
    let places = search(sorted.clone(), flat.clone(), End::Left)?.binary_scalar(BinaryOp::Minimum, last)?;
    Cpu::gather(&sorted, 0, &places)?.compare(Comparison::Equal, flat)?.reshape(x.dims())
}

/// Looks integers up in a table of the `len` from `least`. Differences wrap, so `u64` is read as `i64`.
fn by_table(x: &Array<Cpu>, set: &Array<Cpu>, least: i64, len: usize) -> Result<Array<Cpu>> {
    let place = |value: i64| (value.wrapping_sub(least) as u64).min(len as u64) as usize;
    let mut table = vec![false; len + 1];
    set.elements().for_each(|&member| table[place(member)] = true);
    let kernel =
        &|x: &[Slice<'_>], output: &mut Output<'_>| output.writer().map(x[0].get(), |&x| table[place(x)]);
    driver::map(&[x], DType::Bool, Cost::MEDIUM, &|x, output| {
        through(DType::I64, DType::Bool, kernel, x, output)
    })
}
