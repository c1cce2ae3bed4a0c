//! Linear algebra.

mod product;
mod solve;
