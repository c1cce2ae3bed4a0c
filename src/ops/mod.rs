//! The ops, composed from the backend's primitives.

mod kernel;
mod unary;

pub use kernel::UnaryKernel;
