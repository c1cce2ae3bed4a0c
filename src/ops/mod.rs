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
mod lazy;
mod mask;
mod matrix;
#[allow(missing_docs, reason = "public only for the macros")]
pub mod notation;
mod operand;
mod operators;
mod product;
#[cfg(feature = "rand")]
mod random;
mod rearrange;
mod reduce;
mod reduction;
mod search;
mod slice;
mod solve;
mod sort;
mod unary;

pub use close::assert_close;
pub use grow::Pad;
pub use kernel::UnaryKernel;
pub use lazy::{Expression, Lazy, Term};
pub use operand::{Branches, Operand};
#[cfg(feature = "rand")]
pub use random::Generator;
pub use slice::PartLengths;
