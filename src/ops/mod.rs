//! The ops, composed from the backend's primitives.
//!
//! An op is a thin typed method, whose bounds are its shape and dtype rules, over a function on arrays that
//! is compiled once for each backend.

mod along;
mod binary;
mod close;
mod elementwise;
mod gather;
mod grow;
mod join;
mod kernel;
mod linalg;
mod mask;
mod operand;
mod operators;
mod rearrange;
mod reduce;
mod reduction;
mod search;
mod slice;
mod sort;
mod unary;

pub use close::assert_close;
pub use grow::Pad;
pub use kernel::UnaryKernel;
pub use operand::{Branches, Operand};
pub use slice::PartLengths;
