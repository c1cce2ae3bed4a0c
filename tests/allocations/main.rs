//! Tests that count allocations, under a global allocator of their own.

mod attention;
mod convolution;
mod counter;
mod data;
mod display;
#[cfg(all(feature = "npy", feature = "safetensors", feature = "serde"))]
mod files;
mod fixed;
mod gradients;
mod inline;
mod lazy;
mod linalg;
mod literal;
mod refusals;
mod sharing;
#[cfg(feature = "csv")]
mod tables;
mod temporaries;
mod training;
mod unary;
mod updates;
mod weights;
