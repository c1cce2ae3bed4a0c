//! Linear algebra.

pub(super) mod product;
mod solve;
