//! Losses. Each gives the mean, and has a twin ending in `_each` that leaves the losses unreduced.

mod cross_entropy;
mod pointwise;

pub use cross_entropy::CrossEntropy;
