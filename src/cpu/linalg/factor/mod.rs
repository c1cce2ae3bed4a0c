//! Factorisations, and what is solved with them.
//!
//! Each op is one function in `kernels`, written in a few [`routines::Routines`] on row-major slices. The routines
//! come in two sizes. `unblocked` has plain loops for small matrices, on numbers or on registers that hold one element
//! of each of several matrices. `blocked` spends most of its time in the matrix product.

// Each module imports only from those above it.
mod entry;

mod fault;
mod view;

mod routines;

mod unblocked;

mod blocked;

pub(crate) mod kernels;

mod batch;

pub(crate) use batch::run;
pub(crate) use entry::Number;
#[cfg(feature = "linalg")]
pub(crate) use routines::MOST;
pub(crate) use unblocked::Unblocked;
