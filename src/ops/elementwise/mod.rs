//! Ops that compute each element of the result from the same position of their operands.

mod angles;
mod array_operand;
mod binary;
pub(super) mod broadcast;
pub(super) mod close;
mod complex_number;
pub(super) mod fixed;
pub(super) mod lazy;
mod limits;
pub(super) mod map;
pub(super) mod operand;
mod operators;
mod scale;
mod sum;
mod unary;
