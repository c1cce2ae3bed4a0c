//! Linear algebra.
#![allow(clippy::type_complexity, reason = "an alias would hide the shapes of a decomposition's parts")]

// Each module imports only from those above it.
pub(super) mod product;

mod contraction;

mod arrays;
mod quantized;

mod typed;

#[cfg(feature = "linalg")]
mod summary;

#[cfg(feature = "linalg")]
mod eigen;
mod functions;
mod linear;
#[cfg(feature = "linalg")]
mod lstsq;
mod lu;
#[cfg(feature = "linalg")]
mod norm;
mod orthogonal;
mod solve;
mod triangular;

pub use linear::LinearWeight;
pub(crate) use linear::{Stored, linear};
pub use lu::Lu;
pub use orthogonal::Decompose;
pub use quantized::Quantized;
#[cfg(feature = "linalg")]
pub use summary::MatrixNorm;
