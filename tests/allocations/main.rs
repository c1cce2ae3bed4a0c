//! Tests that count allocations, under a global allocator of their own.

mod counter;
mod display;
mod gradients;
#[cfg(all(feature = "npy", feature = "safetensors", feature = "serde"))]
mod files;
mod inline;
mod lazy;
mod literal;
mod unary;
