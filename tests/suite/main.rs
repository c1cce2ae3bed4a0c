//! The integration tests, in one binary so that they link once.

mod common;

mod any;
mod attention;
mod build;
mod containers;
mod containers_derive;
mod containers_load;
mod display;
mod dtypes;
mod einops;
mod einsum;
#[cfg(all(feature = "npy", feature = "safetensors", feature = "serde"))]
mod files;
mod fixed;
#[cfg(feature = "gpu")]
mod gpu;
mod gradients;
mod idioms;
mod images;
mod joins;
mod json;
mod kernel;
#[cfg(feature = "rand")]
mod layers;
mod lazy;
mod linalg;
mod literal;
mod literal_conformance;
mod literal_tensors;
mod logs;
mod losses;
mod macros;
#[cfg(panic = "unwind")]
mod mistakes;
#[cfg(feature = "nalgebra")]
mod nalgebra;
#[cfg(feature = "ndarray")]
mod ndarray;
mod ops_along;
mod ops_conformance;
mod ops_elementwise;
mod ops_inline;
mod ops_linear;
mod ops_rearrange;
mod pitfalls;
#[cfg(feature = "rand")]
mod random;
mod scaling;
mod scientific;
mod signals;
mod slicing;
mod statistics;
#[cfg(feature = "csv")]
mod tables;
#[cfg(all(feature = "parallel", panic = "unwind", not(target_family = "wasm")))]
mod threads;
mod training;
mod typing;
mod unary;
mod unary_layouts;
mod updates;
mod values;
mod weights;
mod windows;
