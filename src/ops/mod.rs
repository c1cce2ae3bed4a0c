//! The ops, composed from the backend's primitives.
//!
//! An op is a thin typed method, whose bounds are its shape and dtype rules, over a function on arrays that
//! is compiled once for each backend.

// Each module imports only from those above it.
mod checks;
mod precision;

mod elementwise;

mod indexing;

mod arrange;

mod linalg;
mod misnamed;
mod nn;
#[allow(missing_docs, reason = "public only for the macros")]
pub mod notation;
mod order;
#[cfg(feature = "rand")]
mod random;
mod reduce;

mod statistics;

mod numerical;

mod image;
#[cfg(feature = "fft")]
mod signal;
mod window;

pub use arrange::grid::{GridVectors, meshgrid, meshgrid_ij, try_meshgrid, try_meshgrid_ij};
pub use arrange::pad::Pad;
pub use arrange::parts;
pub use elementwise::close::assert_close;
pub use elementwise::lazy::{Binary, Expression, Lazy, Term, Unary};
pub use elementwise::map::UnaryKernel;
pub use elementwise::operand::{Branches, Operand};
pub use image::{GridFor, GridSample, Resize, ResizeTo};
pub use indexing::list::IndexList;
pub use indexing::pairs::IndexedByPairs;
pub use indexing::split::PartLengths;
pub use indexing::update::Update;
#[cfg(feature = "linalg")]
pub use linalg::MatrixNorm;
pub use linalg::{Decompose, LinearWeight, Lu, Quantized};
pub(crate) use linalg::{Stored, linear};
pub(crate) use nn::attention;
pub use nn::{AttentionMask, BoolOrFloat, CrossEntropy, Growable, Mask, Rope, RopePositions};
#[cfg(feature = "rand")]
pub use random::Generator;
pub use reduce::ddof::Ddof;
pub use reduce::quantiles::Fractions;
#[cfg(feature = "fft")]
pub use signal::Framing;
pub use statistics::average::WeightsFor;
pub use window::Activation;
