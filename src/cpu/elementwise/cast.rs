//! Converting an array to another dtype.

use crate::backend::{Array, Cpu};
use crate::cpu::machine::threads::Cost;
use crate::cpu::traversal::{convert, driver};
use crate::dtype::DType;
use crate::error::Result;

/// A contiguous copy of `x` in `dtype`, which may be its own.
pub(crate) fn cast(x: &Array<Cpu>, dtype: DType) -> Result<Array<Cpu>> {
    let cost = if dtype == DType::String { Cost::HEAVY } else { Cost::LIGHT };
    driver::map(&[x], dtype, cost, &convert::kernel)
}
