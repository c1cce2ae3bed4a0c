//! Ops that compute each element of the result from the same position of their operands.

mod angles;
mod binary;
pub(super) mod broadcast;
pub(super) mod close;
pub(super) mod fixed;
pub(super) mod lazy;
mod limits;
pub(super) mod map;
pub(super) mod operand;
mod operators;
mod scale;
mod unary;
