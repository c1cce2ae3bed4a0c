//! Converting an array to another dtype.

use crate::backend::{Array, Cpu};
use crate::cpu::machine::threads::Cost;
use crate::cpu::traversal::{convert, driver};
use crate::dtype::DType;
use crate::error::Result;

/// A contiguous copy of `x` in another `dtype`.
pub(crate) fn cast(x: &Array<Cpu>, dtype: DType) -> Result<Array<Cpu>> {
    driver::map(&[x], dtype, Cost::LIGHT, &convert::kernel)
}
