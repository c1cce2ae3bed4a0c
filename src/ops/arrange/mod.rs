//! Ops that move elements without changing them.

pub(super) mod diagonal;
pub(super) mod grid;
mod join;
pub(super) mod pad;
mod reorder;
mod repeat;
mod reshape;
mod triangle;
