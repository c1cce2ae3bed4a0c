//! Ops that move elements without changing them.

pub(super) mod diagonal;
mod join;
pub(super) mod pad;
mod repeat;
mod reshape;
