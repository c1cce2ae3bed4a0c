//! Tensors whose shapes and dtypes are checked at compile time.
#![allow(dead_code, unused_imports)]

// Each module imports only from those above it.
mod error;

mod dtype;

mod storage;

mod shape;

mod math;

mod backend;

mod cpu;

mod tensor;

mod display;

mod ops;

pub mod bounds;

pub use backend::{Backend, Cpu};
pub use dtype::{DType, Element, Float, Integer, Number, Real, Upcast};
pub use error::{Error, ErrorKind, Result};
pub use half::{bf16, f16};
pub use num_complex::Complex;
pub use ops::{Pad, UnaryKernel};
pub use shape::{
    Axis, AxisOf, Broadcast, Dim, Dyn, DynShape, Keep, Len, Length, One, Ranked, Shape, ShapeOf,
};
pub use tensor::{Iter, Tensor};

/// Everything that most programs need: `use tenshape::prelude::*;`.
///
/// It leaves out [`One`], [`Error`] and [`Result`], whose names other crates use.
pub mod prelude {
    pub use crate::{
        Axis, AxisOf, Backend, Broadcast, Complex, Cpu, DType, Dim, Dyn, DynShape, Element, Float, Integer,
        Keep, Len, Number, Pad, Ranked, Real, Shape, Tensor, UnaryKernel, Upcast, bf16, f16,
    };
    pub use crate::{assert_close, axes, s, shape, tensor, to};
}

/// What the macros expand to. None of it is public API.
#[doc(hidden)]
pub mod __private {
    pub use tenshape_macros::{s, shape, tensor, to};

    // Not all of typenum: with its `Len` in sight, rustc would print ours with its path.
    pub use typenum::{B0, B1, UInt, UTerm};

    pub use crate::ops::assert_close;
    pub use crate::shape::{
        AnyCut, CountLater, Cursor, Cut, CutRange, Inferred, MeasureLater, Position, ReshapeProbe,
    };
    pub use crate::tensor::literal;
}
