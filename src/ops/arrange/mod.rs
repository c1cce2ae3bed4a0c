//! Ops that move elements without changing them.

pub(super) mod diagonal;
pub(super) mod grid;
mod join;
mod join_macros;
pub(super) mod pad;
#[allow(missing_docs, reason = "public only for the macros")]
pub mod parts;
mod reorder;
mod repeat;
mod reshape;
mod triangle;
