//! Tensors whose shapes and dtypes are checked at compile time.
#![allow(dead_code, unused_imports)]

// Each module imports only from those above it.
mod error;

mod dtype;

mod storage;

mod math;

mod backend;

mod cpu;

pub use backend::{Backend, Cpu};
pub use dtype::{DType, Element, Float, Integer, Number, Real, Upcast};
pub use error::{Error, ErrorKind, Result};
pub use half::{bf16, f16};
pub use num_complex::Complex;
